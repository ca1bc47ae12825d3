package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"anneal/internal/resource"
	"anneal/internal/value"
)

func TestAClaimLosesDataUnlessItIsHandedOver(t *testing.T) {
	inWorld(t, func(w *world) {
		schema := w.withPrecious().Schema()
		schema.HoldsData = nil
		schema.Claims = func(in value.Value) []resource.Claim {
			return []resource.Claim{{Key: in.Get("slot"), Property: "slot", Perishes: in.Get("slot").Str()}}
		}
		var loses []bool
		for _, properties := range []string{"slot: one", "slot: one, shape: flat", "slot: two"} {
			w.up(resources("a: {type: Test::Precious, properties: {label: a, " + properties + "}}"))
			loses = append(loses, w.plan.Changes[0].LosesData)
		}
		w.equal("loses data", loses, []bool{false, false, true})
	})
}

// curious notes the metadata that it is given.
type curious struct {
	*driver
	told []string
}

func (c *curious) Create(ctx context.Context, obj resource.Object) (string, error) {
	c.told = append(c.told, value.PythonJSON(obj.Metadata, true))
	return c.driver.Create(ctx, obj)
}

func (c *curious) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	c.told = append(c.told, value.PythonJSON(obj.Metadata, true))
	return c.driver.Update(ctx, obj, change)
}

func TestATypeSeesMetadataAndCanWarn(t *testing.T) {
	inWorld(t, func(w *world) {
		c := &curious{driver: w.withPrecious().driver}
		c.Schema().Warn = func(in value.Value) []resource.Problem {
			return []resource.Problem{{Path: []string{"colour"}, Message: in.Get("colour").Str() + " fades"}}
		}
		w.engine.Catalog.Add(c)
		var warned []bool
		for _, colour := range []string{"red", "blue", "blue"} {
			w.up(resources(fmt.Sprintf("a: {type: Test::Precious, metadata: {note: %s, anneal: {}}, properties: {label: a, colour: %[1]s}}", colour)))
			warned = append(warned, strings.Contains(fmt.Sprint(w.plan.Warnings), colour+" fades"))
		}
		w.equal("metadata", c.told, []string{`{"note": "red"}`, `{"note": "blue"}`})
		w.equal("warned", warned, []bool{true, true, false})
	})
}
