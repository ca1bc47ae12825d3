package heat

import (
	"cmp"

	"anneal/internal/value"
)

// outputs reveals secrets only to those who may write, since a signal URL is a way to.
func (c *call) outputs(held contents) []object {
	declared := held.template.Get("outputs").Value()
	names := held.outputs.Keys()
	if held.outputs.IsNull() { // no run has completed
		names = declared.Keys()
	}
	return each(names, func(name string) object {
		v := held.outputs.Get(name)
		if v.HasUnknown() {
			v = value.Null
		} else if c.caller.Writer {
			v = v.Reveal()
		}
		return object{"output_key": name, "output_value": v, "description": cmp.Or(declared.Get(name).Get("description").Str(), noOutputDescription)}
	})
}

func (c *call) listOutputs() error {
	held, err := c.stackContents()
	if err != nil {
		return err
	}
	outputs := c.outputs(held)
	for _, output := range outputs {
		delete(output, "output_value")
	}
	return c.ok(object{"outputs": outputs})
}

func (c *call) showOutput() error {
	held, err := c.stackContents()
	if err != nil {
		return err
	}
	for _, output := range c.outputs(held) {
		if output["output_key"] == c.r.PathValue("key") {
			return c.ok(object{"output": output})
		}
	}
	return notFound("the stack has no output %s", c.r.PathValue("key"))
}
