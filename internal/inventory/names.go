package inventory

import (
	"net/netip"
	"regexp"
	"slices"
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// Brackets would make a range, a colon a port, and much else a pattern.
	plainName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)
	// A mistyped IP address. ssh would read 10.0.1 as 10.0.0.1, and 10.0.0.010 as 10.0.0.8.
	dottedNumbers = regexp.MustCompile(`^\p{Nd}+(\.\p{Nd}*){2,}$`)

	builtInGroups = []string{"all", "ungrouped"}
	jinjaKeywords = []string{"true", "false", "none", "True", "False", "None", "not"}
)

// What the names may be, as hints.
const (
	HostNameRule     = "use a valid IP address, or letters, digits, dots, hyphens and underscores, and give a port apart from the name"
	VariableNameRule = "use letters, digits and underscores, and no digit first"
)

// IsHostName reports whether Ansible reads name as that of one host.
func IsHostName(name string) bool { return IsAddress(name) && !slices.Contains(builtInGroups, name) }

// IsGroupName reports whether a group of ours can have the name. Ansible warns of
// one that is not also a variable's name.
func IsGroupName(name string) bool {
	return plainName.MatchString(name) && !slices.Contains(builtInGroups, name)
}

// IsVariableName reports whether a play can refer to a variable of that name.
func IsVariableName(name string) bool {
	return identifier.MatchString(name) && !slices.Contains(jinjaKeywords, name)
}

// IsAddress reports whether text is an IP address or could be a DNS name.
func IsAddress(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Zone() == "" || plainName.MatchString(text) && !dottedNumbers.MatchString(text)
}
