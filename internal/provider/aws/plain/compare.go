package plain

import (
	"slices"
	"strconv"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Comparison is how what was found is held against the inputs. By itself it compares
// only what is given, at every depth, and takes lists as sets.
//
// A property that only a replacement changes is compared only on an object that was
// imported. On any other it cannot have changed, and a mistake would cost the object.
type Comparison struct {
	Shared []string // lists to which others may add
	Exact  []string // what AWS never fills in, so that it is compared even if it is not given

	// Verbatim are lists that the type has compared itself. Any difference from the inputs counts.
	Verbatim []string

	// Alterable is set if AWS can change in place what anneal replaces the object for.
	Alterable bool

	// Unaudited are the properties that an update can change and that are not compared.
	Unaudited []string

	// Irreparable says why what was found cannot be put back, or gives "". It may be nil.
	Irreparable func(property string, given, found value.Value) string

	// Spelling gives the one form of texts that AWS rewrites, by the name of a property or field.
	Spelling map[string]func(string) string
}

// Drifts returns the properties in which found departs from an object's inputs. What found lacks is not compared.
func (c Comparison) Drifts(schema *resource.Schema, obj resource.Object, found value.Value) (drifts []resource.Drift) {
	for name, held := range found.All() {
		p, given := schema.Property(name), obj.Inputs.Get(name)
		if p == nil { // the stack's tags
			p = &resource.Property{Name: name, OnChange: resource.Update}
		}
		if p.OnChange == resource.Replace && !c.Alterable && (!obj.Adopted || api.IsAbsent(held)) {
			continue
		}
		now := c.restateProperty(p, given, held)
		if given.HasUnknown() || value.Equal(now, given) {
			continue
		}
		drift := resource.Drift{Property: name, Found: now}
		if c.Irreparable != nil {
			drift.Irreparable = c.Irreparable(name, given, now)
		}
		drifts = append(drifts, drift)
	}
	return drifts
}

func (c Comparison) restateProperty(p *resource.Property, given, held value.Value) value.Value {
	switch {
	case api.IsAbsent(given) && held.IsZero():
		return given
	case slices.Contains(c.Verbatim, p.Name):
		return held
	case api.IsAbsent(given) && slices.Contains(c.Exact, p.Name):
		return tidy(p, held)
	}
	return c.restate(p, given, held)
}

// restate returns what is held, in the words of what is given wherever the two agree.
func (c Comparison) restate(p *resource.Property, given, held value.Value) value.Value {
	switch {
	case api.IsAbsent(given) || p.Secret:
		return given
	case p.Type == resource.Any:
		return restatePolicy(given, held)
	case given.Kind() == value.KindList:
		return c.restateList(p, given, held)
	case given.Kind() == value.KindMap:
		return c.restateMap(p, given, held)
	case api.IsAbsent(held) && given.IsZero():
		return given
	}
	held = tidy(p, held)
	if spell := c.Spelling[p.Name]; value.Equal(given, held) || spell != nil && spell(text(given)) == spell(text(held)) {
		return given
	}
	return held
}

func (c Comparison) restateList(p *resource.Property, given, held value.Value) value.Value {
	item := itemOf(p)
	agree := func(wanted, have value.Value) bool { return value.Equal(c.restate(item, wanted, have), wanted) }
	items := slices.DeleteFunc(given.Items(), func(wanted value.Value) bool {
		return !api.IsAbsent(wanted) && !slices.ContainsFunc(held.Items(), func(have value.Value) bool { return agree(wanted, have) })
	})
	if slices.Contains(c.Shared, p.Name) || given.Len() == 0 && !slices.Contains(c.Exact, p.Name) {
		return value.List(items...)
	}
	for _, have := range held.Items() {
		if !slices.ContainsFunc(given.Items(), func(wanted value.Value) bool { return !api.IsAbsent(wanted) && agree(wanted, have) }) {
			items = append(items, tidy(item, have))
		}
	}
	return value.List(items...)
}

func (c Comparison) restateMap(p *resource.Property, given, held value.Value) value.Value {
	var entries []value.Entry
	for key, wanted := range given.All() {
		now := wanted
		switch {
		case p.Fields == nil: // its keys are the user's, and an empty text is a value
			now = held.Get(key)
		case held.Has(key) || held.IsNull():
			now = c.restate(fieldOf(p, key), wanted, held.Get(key))
		}
		if !now.IsNull() || wanted.IsNull() {
			entries = append(entries, value.Entry{Key: key, Value: now})
		}
	}
	if p.Values != nil {
		for key, have := range held.Without(given.Keys()...).All() {
			entries = append(entries, value.Entry{Key: key, Value: have.AsSecret()}) // no template says whether it is one
		}
	}
	if len(entries) == 0 && given.Len() > 0 {
		return value.Null
	}
	return value.Map(entries...)
}

// tidy returns what AWS sent as a template would write it.
func tidy(p *resource.Property, held value.Value) value.Value {
	switch {
	case api.IsAbsent(held):
		return value.Null
	case p.Type == resource.Any:
		return parsePolicy(held)
	case held.Kind() == value.KindList:
		return held.Transform(func(item value.Value) value.Value { return tidy(itemOf(p), item) })
	case held.Kind() == value.KindMap:
		entries := Told(held).Entries()
		for i, entry := range entries {
			entries[i].Value = tidy(fieldOf(p, entry.Key), entry.Value)
		}
		return value.Map(entries...)
	case p.Type == resource.Integer || p.Type == resource.Number:
		if number, ok := value.ParseNumber(held.Str()); ok {
			return number
		}
	}
	return held
}

// itemOf returns a list's item under the list's name, which Spelling goes by.
func itemOf(list *resource.Property) *resource.Property {
	var item resource.Property
	if list.Items != nil {
		item = *list.Items
	}
	item.Name = list.Name
	return &item
}

func fieldOf(p *resource.Property, name string) *resource.Property {
	if i := slices.IndexFunc(p.Fields, func(field resource.Property) bool { return field.Name == name }); i >= 0 {
		return &p.Fields[i]
	}
	return &resource.Property{Name: name}
}

// Price is the Spelling of an amount of money, to which AWS adds zeros.
func Price(text string) string {
	amount, _ := strconv.ParseFloat(text, 64) // none is 0
	return strconv.FormatFloat(amount, 'f', -1, 64)
}

func text(v value.Value) string {
	if v.IsNull() {
		return ""
	}
	return value.Text(v.Reveal())
}
