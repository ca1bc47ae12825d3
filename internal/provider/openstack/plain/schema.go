package plain

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// Parts that many declarations share.
var (
	Name = resource.Property{Name: "name", Type: resource.String, OnChange: resource.Update, Check: AtMost(longestName),
		Doc: "Its name; by default one made from the stack's and the resource's."}
	AdminStateUp = resource.Property{Name: "admin_state_up", Type: resource.Boolean, Default: true, OnChange: resource.Update,
		Doc: "False switches it off."}
	TenantID = resource.Property{Name: "tenant_id", Type: resource.String,
		Doc: "The id of the project to make it in; another one needs an administrator."}
	Show = resource.Attribute{Name: resource.Show, ChangesWith: []string{"*"}, Doc: "All that the service says of it."}
)

// Tags declares a list of tags, each of which passes a check.
func Tags(check func(value.Value) error) resource.Property {
	return resource.Property{Name: "tags", Type: resource.List, OnChange: resource.Update, Doc: "Its tags.",
		Items: &resource.Property{Type: resource.String, Check: check}}
}

// SameTags reports whether two lists hold the same tags.
func SameTags(a, b value.Value) bool { return value.Equal(TagSet(a), TagSet(b)) }

// TagSet returns tags sorted, with none empty or repeated, which services refuse.
func TagSet(tags value.Value) value.Value {
	sorted := slices.Compact(slices.Sorted(slices.Values(tags.Strings())))
	return value.Of(slices.DeleteFunc(sorted, func(tag string) bool { return tag == "" })).SecretIf(tags.HasSecret())
}

// AtMost returns a Check on a string's length.
func AtMost(characters int) func(value.Value) error {
	return func(v value.Value) error {
		if utf8.RuneCountInString(v.Str()) > characters {
			return fmt.Errorf("it may have at most %d characters", characters)
		}
		return nil
	}
}

// CheckIP is the Check of an IP address.
func CheckIP(v value.Value) error {
	if _, err := netip.ParseAddr(v.Str()); err != nil {
		return errors.New("it must be an IP address, such as 10.0.0.5")
	}
	return nil
}

// CheckCIDR is the Check of a range of addresses.
func CheckCIDR(v value.Value) error {
	if _, err := netip.ParsePrefix(v.Str()); err != nil {
		return errors.New("it must be a range of addresses, such as 10.0.0.0/24")
	}
	return nil
}

// CheckIPOrCIDR is the Check of an address or a range of them.
func CheckIPOrCIDR(v value.Value) error {
	if CheckIP(v) == nil {
		return nil
	}
	return CheckCIDR(v)
}

// CheckMAC is the Check of a hardware address.
func CheckMAC(v value.Value) error {
	if _, err := net.ParseMAC(v.Str()); err != nil {
		return errors.New("it must be a MAC address, such as fa:16:3e:00:00:01")
	}
	return nil
}

// Given reports whether a value is surely set. An unknown may yet turn out empty.
func Given(v value.Value) bool { return !v.IsUnknown() && !v.IsZero() }

// Problem returns one problem with a property.
func Problem(property, message, hint string) []resource.Problem {
	return []resource.Problem{{Path: []string{property}, Message: message, Hint: hint}}
}

// NotBoth objects if two properties are both set.
func NotBoth(inputs value.Value, a, b string) []resource.Problem {
	if Given(inputs.Get(a)) && Given(inputs.Get(b)) {
		return Problem(b, fmt.Sprintf("%q and %q cannot both be set", a, b), "remove one of them")
	}
	return nil
}

// OneOf objects if none of the properties is set.
func OneOf(inputs value.Value, properties ...string) []resource.Problem {
	if slices.ContainsFunc(properties, func(p string) bool { return !inputs.Get(p).IsZero() }) {
		return nil
	}
	return []resource.Problem{{Message: `one of "` + strings.Join(properties, `", "`) + `" must be set`}}
}

// Claim returns the claim that a property makes on what the parts name together,
// or none if one of them is unset.
func Claim(property, what string, parts ...value.Value) []resource.Claim {
	if slices.ContainsFunc(parts, value.Value.IsZero) {
		return nil
	}
	return []resource.Claim{{Property: property, Key: value.List(append([]value.Value{value.String(what)}, parts...)...)}}
}

// Claimed returns the kind of a claim, and the last of its parts.
func Claimed(claim resource.Claim) (what, last string) {
	return claim.Key.Index(0).Str(), claim.Key.Index(claim.Key.Len() - 1).Str()
}

// MayName reports whether a property that is set may name the same as another.
func MayName(own, other value.Value) bool { return !own.IsZero() && value.MayEqual(own, other) }

// Within moves problems found in an item of a list to their place in the whole.
func Within(problems []resource.Problem, list string, index int) []resource.Problem {
	for i := range problems {
		problems[i].Path = append([]string{list, strconv.Itoa(index)}, problems[i].Path...)
	}
	return problems
}
