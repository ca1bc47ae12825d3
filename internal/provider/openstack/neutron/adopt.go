package neutron

import (
	"context"
	"fmt"
	"regexp"

	"anneal/internal/resource"
)

// Adopt refuses a port that anneal made for a server, since it goes with that.
func (p Port) Adopt(ctx context.Context, obj resource.Object, _ resource.Legacy) (resource.Object, error) {
	port, err := p.Collection.Get(ctx, obj.ID)
	if server := port.Get("device_id").Str(); server != "" && Marking.Of(port) != "" && serversPort.MatchString(port.Get("name").Str()) {
		err = fmt.Errorf("the port was made for the server %s, and goes with it; import that", server)
	}
	return obj, err
}

var serversPort = regexp.MustCompile(`-port-\d+$`)

// Neutron has no ids for the rest. Their properties say which object is meant, and the id follows from those.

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
