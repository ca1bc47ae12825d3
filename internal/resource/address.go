package resource

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Address is a resource's place in a stack's tree: "group/k3x9/server". The
// zero Address is the top stack.
type Address string

// Separator joins the names in an address, so no name may hold it.
const Separator = "/"

// Child returns the address of a resource or member within a.
func (a Address) Child(name string) Address {
	if a == "" {
		return Address(name)
	}
	return a + Separator + Address(name)
}

// Parent returns the address of the stack or group that holds a.
func (a Address) Parent() Address { return a[:max(0, strings.LastIndex(string(a), Separator))] }

// Name returns the last name in a.
func (a Address) Name() string { return string(a[strings.LastIndex(string(a), Separator)+1:]) }

// Ancestors iterates outward over the stacks and groups around a, less the top.
func (a Address) Ancestors() iter.Seq[Address] {
	return func(yield func(Address) bool) {
		for at := a.Parent(); at != "" && yield(at); {
			at = at.Parent()
		}
	}
}

// Holds reports whether other is a or lies within it.
func (a Address) Holds(other Address) bool {
	return a == "" || a == other || strings.HasPrefix(string(other), string(a)+Separator)
}

// Compare orders addresses as a tree, with member 2 before member 10.
func (a Address) Compare(b Address) int {
	return slices.CompareFunc(strings.Split(string(a), Separator), strings.Split(string(b), Separator), func(x, y string) int {
		return cmp.Or(cmp.Compare(memberNumber(x), memberNumber(y)), cmp.Compare(x, y))
	})
}

func memberNumber(name string) int {
	if n, err := strconv.Atoi(name); err == nil {
		return n
	}
	return -1
}
