package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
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
	if errors.Is(m.reason, errUnsimulated) {
		return nil, notSimulated(fmt.Sprintf("this use of '%s'", m.field))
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

// A check returns a value in its stored form, or why it is not acceptable.
// Checks of free text never quote it, since it may be a secret.
type check func(value any) (any, error)

func anything(value any) (any, error) { return value, nil }

func nullable(c check) check {
	return func(value any) (any, error) {
		if value == nil {
			return nil, nil
		}
		return c(value)
	}
}

func text(shortest, longest int) check {
	return func(value any) (any, error) {
		s, isText := value.(string)
		switch length := utf8.RuneCountInString(s); {
		case !isText:
			return nil, errors.New("it is not a valid string")
		case length < shortest:
			return nil, errors.New("it is too short")
		case length > longest:
			return nil, fmt.Errorf("it exceeds maximum length of %d", longest)
		}
		return s, nil
	}
}

func matching(what, pattern string) check {
	re := regexp.MustCompile("^(?:" + pattern + ")$")
	return func(value any) (any, error) {
		if s, isText := value.(string); !isText || !re.MatchString(s) {
			return nil, fmt.Errorf("'%v' is not a valid %s", value, what)
		}
		return value, nil
	}
}

var (
	shortText  = text(0, 255)
	identifier = matching("UUID", `(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}`)
	macAddress = matching("MAC address", `(?i)[0-9a-f]{2}(:[0-9a-f]{2}){5}`)
)

func oneOf(choices ...string) check {
	return func(value any) (any, error) {
		if s, _ := value.(string); !slices.Contains(choices, s) {
			return nil, fmt.Errorf("'%v' is not one of %s", value, strings.Join(choices, ", "))
		}
		return value, nil
	}
}

func boolean(value any) (any, error) {
	b, err := strconv.ParseBool(textOf(value))
	if err != nil {
		return nil, fmt.Errorf("'%v' cannot be converted to boolean", value)
	}
	return b, nil
}

func integer(least, most int) check {
	return func(value any) (any, error) {
		n, err := strconv.Atoi(textOf(value))
		if err != nil || n < least || n > most {
			return nil, fmt.Errorf("'%v' is not an integer from %d to %d", value, least, most)
		}
		return n, nil
	}
}

func ipAddress(value any) (any, error) {
	address, err := netip.ParseAddr(textOf(value))
	if err != nil || address.Zone() != "" {
		return nil, fmt.Errorf("'%v' is not a valid IP address", value)
	}
	return address.String(), nil
}

func cidr(value any) (any, error) {
	prefix, err := netip.ParsePrefix(textOf(value))
	if err != nil {
		return nil, fmt.Errorf("'%v' is not in a CIDR format", value)
	}
	return prefix.Masked().String(), nil
}

func addressOrCIDR(value any) (any, error) {
	if _, err := cidr(value); err == nil {
		return value, nil
	}
	return ipAddress(value)
}

func list(item check) check {
	return func(value any) (any, error) {
		items, isList := value.([]any)
		if !isList {
			return nil, errors.New("it is not a list")
		}
		checked := make([]any, len(items))
		for i := range items {
			var err error
			if checked[i], err = item(items[i]); err != nil {
				return nil, err
			}
		}
		return checked, nil
	}
}

// set is a list without duplicates.
func set(item check) check {
	return func(value any) (any, error) {
		checked, err := list(item)(value)
		seen := map[string]bool{}
		for _, member := range each(listOf(checked), textOf) {
			if seen[member] {
				return nil, fmt.Errorf("duplicate items in the list: '%s'", member)
			}
			seen[member] = true
		}
		return checked, err
	}
}

// emptyIfNull lets null stand for the empty list.
func emptyIfNull(c check) check {
	return func(value any) (any, error) {
		if value == nil {
			return none, nil
		}
		return c(value)
	}
}

func record(fs fields) check {
	return func(value any) (any, error) {
		parsed, m := fs.read(objectOf(value), onCreate)
		if m != nil {
			if errors.Is(m.reason, errUnsimulated) {
				return nil, notSimulated(fmt.Sprintf("this use of '%s'", m.field))
			}
			return nil, m
		}
		return fs.initial().with(parsed), nil
	}
}

func dictionary(key, item check) check {
	return func(value any) (any, error) {
		entries := objectOf(value)
		if entries == nil {
			return nil, errors.New("it is not a dictionary")
		}
		for _, name := range entries.keys() {
			if _, err := key(name); err != nil {
				return nil, fmt.Errorf("key '%s': %w", name, err)
			}
			if _, err := item(entries[name]); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		return entries, nil
	}
}
