package builtin

import (
	"context"
	"errors"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// What Heat keeps of these types in its own database, and gives only as attributes.

var errNothingToImport = errors.New("it has no object in the cloud to import; up makes it")

func (randomString) Adopt(ctx context.Context, obj resource.Object, legacy resource.Legacy) (resource.Object, error) {
	text, err := legacy.Attribute(ctx, "value")
	if err == nil && text.Str() == "" {
		err = errors.New("its string cannot be read")
	}
	obj.Private = text.AsSecret()
	return obj, err
}

func (resourceGroup) Adopt(ctx context.Context, obj resource.Object, legacy resource.Legacy) (resource.Object, error) {
	if legacy.Imported() {
		return obj, nil
	}
	removed, err := legacy.Attribute(ctx, "removed_rsrc_list")
	obj.Private = value.Null.With("removed", value.Of(removed.Strings()))
	return obj, err
}

func (autoScalingGroup) Adopt(_ context.Context, obj resource.Object, legacy resource.Legacy) (resource.Object, error) {
	if !legacy.Imported() {
		obj.Private = value.Of(map[string]any{"members": legacy.Members, "named": 0, "desired": obj.Inputs.Get("desired_capacity")})
	}
	return obj, nil
}

func (instanceGroup) Adopt(_ context.Context, obj resource.Object, legacy resource.Legacy) (resource.Object, error) {
	if legacy.Imported() {
		return obj, nil
	}
	return obj, errors.New("an OS::Heat::InstanceGroup cannot be adopted, since Heat builds its members from a type that anneal lacks")
}

func (cloudless) Adopt(_ context.Context, obj resource.Object, legacy resource.Legacy) (resource.Object, error) {
	if legacy.Imported() {
		return obj, errNothingToImport
	}
	return obj, nil
}

// Adopt keeps the reports that completed the wait. One that has failed keeps none, and so stays failed.
func (waitCondition) Adopt(ctx context.Context, obj resource.Object, legacy resource.Legacy) (resource.Object, error) {
	if legacy.Imported() {
		return obj, errNothingToImport
	} else if legacy.Fault != "" {
		return obj, nil
	}
	text, err := legacy.Attribute(ctx, "data")
	if err != nil {
		return obj, err
	}
	data, err := value.ParseJSON([]byte(text.Str()))
	obj.Inherited = data.Transform(func(told value.Value) value.Value {
		return value.Of(map[string]any{"status": "SUCCESS", "data": told})
	})
	return obj, err
}

// Adopt keeps the outputs. The guest has applied it, so nothing is put on offer until it changes.
func (d deployment) Adopt(ctx context.Context, obj resource.Object, legacy resource.Legacy) (_ resource.Object, err error) {
	if legacy.Imported() {
		return obj, errNothingToImport
	}
	if obj.Private = resource.NewSecret(); legacy.Fault == "" && legacy.ID != "" {
		obj.Inherited, err = legacy.Attribute(ctx, "output_values")
	}
	if legacy.Fault == "" {
		obj.Inherited = value.Map(obj.Inherited.Entries()...).SecretIf(obj.Inputs.Without(resource.PublicURL).HasSecret())
	}
	return obj, err
}

// shelve gives an adopted deployment its document, when it first needs one.
func (d deployment) shelve(ctx context.Context, obj resource.Object) error {
	if !obj.Adopted {
		return nil
	}
	held, err := d.Shelf().Get(ctx, DeploymentKind, obj.ID)
	if held == nil && err == nil {
		_, err = d.Create(ctx, obj)
	}
	return err
}
