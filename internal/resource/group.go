package resource

import (
	"errors"
	"time"

	"anneal/internal/template"
	"anneal/internal/value"
)

// MaxResources bounds the resources of one stack, at all depths together.
const MaxResources = 100_000

// ErrNoSuchMember marks an attribute that asks for a member that the group lacks.
var ErrNoSuchMember = errors.New("the group has no such member")

// Group is a type that stands for a number of members. It decides who they
// are; the engine builds them.
type Group interface {
	Type

	// MemberProperty names the property that says what the members are. It is not
	// stored with the group, since the members' own rows tell.
	MemberProperty() string

	// Arrange is pure: the same roster gives the same layout, so that a plan, its
	// apply and a resumed run all agree.
	Arrange(Roster) (Layout, []Problem)

	// Attribute answers for the whole group: path[0] names the attribute.
	Attribute(path []value.Value, members []Member, memory value.Value) (value.Value, error)
}

// Scalable is a group that can be given a size other than its template's, and can
// lose members by name. Its Arrange heeds the roster's Size and Removed.
type Scalable interface {
	Group

	// SizeProperty names the property by which a template gives the size.
	SizeProperty() string
}

// Bounded is a Scalable whose template limits its size.
type Bounded interface {
	// CheckSize returns nil if the inputs allow the size.
	CheckSize(inputs value.Value, size int) *Problem
}

// Roster is what a group is arranged from.
type Roster struct {
	Inputs, UpdatePolicy value.Value

	Memory   value.Value // of the last layout that was completed
	Existing []Existing  // oldest first
	ID       value.Value // the group's own
	Seed     string      // differs from group to group, for making up names

	Size    *int     // if not nil, it beats the template's
	Removed []string // names that no member may have, now or later
}

// SizeOr returns the size that the group was scaled to, or else the one given.
func (r Roster) SizeOr(own int) int {
	if r.Size != nil {
		return *r.Size
	}
	return own
}

// Existing is a member that is in the state, whole or in part.
type Existing struct {
	Name      string
	Reference value.Value
	Unsound   bool // some part of it has failed or is unfinished
}

// Layout is what a group should be.
type Layout struct {
	Undecided bool // the size or the members' type is not known yet
	Members   []string
	Memory    value.Value

	Define func(member string) MemberDefinition

	// Spares returns n names that no member has, or none if members are not alike.
	Spares func(n int) []string

	Create, Update Batching
	Chained        bool // each member depends on the one before
}

// MemberDefinition is the resource that a member is.
type MemberDefinition struct {
	Type                 string // "" if not known
	Properties, Metadata value.Value
	OnDelete             template.Policy // "" is Delete

	// Where among the group's properties the type and the properties are written.
	TypeAt, PropertiesAt []string
}

// Batching paces the members. The zero value lets all go at once.
type Batching struct {
	Size         int
	Pause        time.Duration // between batches
	MinInService int           // kept up by temporary members, if need be
}

// Member is a built or planned member, as its group's attributes see it.
type Member interface {
	Name() string
	Reference() value.Value
	Attribute(path []value.Value) (value.Value, error)
}

// AskMember returns an attribute of a member, or with no path a reference to it.
func AskMember(member Member, path []value.Value) (value.Value, error) {
	if len(path) == 0 {
		return member.Reference(), nil
	}
	return member.Attribute(path)
}

// ByMember asks every member, and returns a map by their names.
func ByMember(members []Member, path []value.Value) (value.Value, error) {
	entries := make([]value.Entry, len(members))
	for i, member := range members {
		v, err := AskMember(member, path)
		if err != nil {
			return value.Null, err
		}
		entries[i] = value.Entry{Key: member.Name(), Value: v}
	}
	return value.Map(entries...), nil
}
