package sandbox

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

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
