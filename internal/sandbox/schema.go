package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// fields declares what a body may hold, and what a new object starts with.
type fields map[string]field

type field struct {
	check     check
	initial   any // or absent
	verbs     verb
	mandatory bool // on create
	admin     verb // where giving it takes an administrator
	from, to  int  // Nova microversions; 0 leaves that end open
}

type verb int

const (
	onCreate verb = 1 << iota
	onUpdate
)

// absent is the initial value of a field that is left out unless it is given.
var absent = new(struct{ _ byte })

var (
	none = []any{}

	// unsimulated marks a field that the real service accepts.
	unsimulated = mutable(func(any) (any, error) { return nil, errUnsimulated }, absent)
	adminOnly   = mutable(anything, absent).forAdmin(onCreate | onUpdate)

	errUnsimulated = errors.New("not simulated")
)

func mutable(c check, initial any) field {
	return field{check: c, initial: initial, verbs: onCreate | onUpdate}
}
func fixed(c check, initial any) field { return field{check: c, initial: initial, verbs: onCreate} }
func optional(c check) field           { return mutable(c, absent) }
func readOnly(initial any) field       { return field{initial: initial} }

func required(c check) field {
	return field{check: c, initial: absent, verbs: onCreate, mandatory: true}
}

func (f field) on(v verb) field       { f.verbs = v; return f }
func (f field) forAdmin(v verb) field { f.admin = v; return f }
func (f field) since(minor int) field { f.from = minor; return f }
func (f field) until(minor int) field { f.to = minor; return f }

func (fs fields) and(more fields) fields {
	all := maps.Clone(fs)
	maps.Copy(all, more)
	return all
}

func (fs fields) names() []string { return slices.Sorted(maps.Keys(fs)) }

func (fs fields) initial() object {
	o := object{}
	for name, f := range fs {
		if f.initial != absent {
			o[name] = f.initial
		}
	}
	return o
}

// A misfit is a way in which a body breaks its declaration. Each service has its
// own words for it.
type misfit struct {
	problem problem
	verb    verb
	parent  string
	field   string
	reason  error // for invalidValue
}

type problem int

const (
	missingBody problem = iota
	unknownField
	missingField
	unwritableField
	invalidValue
	adminField
)

func (m misfit) Error() string {
	switch m.problem {
	case missingBody:
		return "it is not a dictionary"
	case missingField:
		return fmt.Sprintf("'%s' is a required property", m.field)
	case invalidValue:
		return fmt.Sprintf("%s: %v", m.field, m.reason)
	}
	return fmt.Sprintf("Additional properties are not allowed ('%s' was unexpected)", m.field)
}

func (m misfit) Unwrap() error { return m.reason }

// parse checks the object under key in the request's body.
func (r *request) parse(key string, fs fields, v verb) (object, error) {
	return r.parseValue(key, r.body[key], fs, v)
}

func (r *request) parseValue(name string, value any, fs fields, v verb) (object, error) {
	fs = maps.Clone(fs)
	maps.DeleteFunc(fs, func(_ string, f field) bool {
		return r.microversion < f.from || f.to != 0 && r.microversion > f.to
	})
	given := maps.Clone(objectOf(value))
	resets := object{}
	for key, item := range given {
		f, known := fs[key]
		switch {
		case !known && r.service.dropsUnknown:
			delete(given, key)
		case item == nil && f.verbs&v != 0 && r.service.nullIsDefault:
			delete(given, key)
			if f.initial != absent {
				resets[key] = f.initial
			}
		}
	}
	parsed, m := fs.read(given, v)
	if m == nil {
		return resets.with(parsed), nil
	}
	if refusal, specific := errors.AsType[*fault](m.reason); specific {
		return nil, refusal
	}
	m.parent, m.verb = name, v
	return nil, r.service.misfit(*m)
}

func (fs fields) read(given object, v verb) (object, *misfit) {
	if given == nil {
		return nil, &misfit{problem: missingBody}
	}
	parsed := object{}
	for _, name := range given.keys() {
		f, known := fs[name]
		if !known {
			return nil, &misfit{problem: unknownField, field: name}
		}
		if f.verbs&v == 0 {
			return nil, &misfit{problem: unwritableField, field: name}
		}
		value, err := f.check(given[name])
		if errors.Is(err, errUnsimulated) {
			err = notSimulated(fmt.Sprintf("this use of '%s'", name))
		}
		if err != nil {
			return nil, &misfit{problem: invalidValue, field: name, reason: err}
		}
		// On create, anyone may spell out the default.
		if f.admin&v != 0 && (v == onUpdate || f.initial == absent || value != f.initial) {
			return nil, &misfit{problem: adminField, field: name}
		}
		parsed[name] = value
	}
	for _, name := range fs.names() {
		if fs[name].mandatory && v == onCreate && !given.has(name) {
			return nil, &misfit{problem: missingField, field: name}
		}
	}
	return parsed, nil
}
