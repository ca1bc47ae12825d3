package neutron

import (
	"context"

	"anneal/internal/resource"
)

// Neutron has no ids for these. Their properties say which object is meant, and the id follows from those.

func (association) Adopt(_ context.Context, obj resource.Object, _ resource.Legacy) (resource.Object, error) {
	address, port := pairOf(obj)
	obj.ID = address + ":" + port
	return obj, nil
}

func (routerInterface) Adopt(_ context.Context, obj resource.Object, _ resource.Legacy) (resource.Object, error) {
	obj.ID = jointOf(obj).id()
	return obj, nil
}

func (routerGateway) Adopt(_ context.Context, obj resource.Object, _ resource.Legacy) (resource.Object, error) {
	router, network := endsOf(obj)
	obj.ID = router + ":" + network
	return obj, nil
}

func (r *routeOwner) Adopt(_ context.Context, obj resource.Object, _ resource.Legacy) (resource.Object, error) {
	obj.ID = r.idOf(obj)
	return obj, nil
}
