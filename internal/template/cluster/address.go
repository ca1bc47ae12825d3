package cluster

import (
	"anneal/internal/template"
	"anneal/internal/value"
)

// The choices that hold borrowed addresses.
const (
	borrowed    = "borrowed"
	apiBorrowed = "api_borrowed"
)

func (p *pool) borrows(s scope) bool { return p.PublicAddresses[s.number()] != "" }

func (p *pool) allocates(s scope) bool { return p.needs.publicIP && !p.borrows(s) }

// borrow returns a public address that the user named, if nobody else is using it.
func borrow(s scope, address string) value.Value {
	asked := value.String(address)
	if ours := append(s.earlier("*/*/"+borrowed, asked), s.earlier(apiBorrowed, asked)...); len(ours) > 0 {
		return ours[0]
	}
	switch found, known := ask[template.PublicAddress](s, template.PublicAddresses, address); {
	case !known:
		return value.Unknown()
	case len(found) != 1:
		return s.fail("allocate it first, or let anneal allocate one with allocate-public-ip=true", "this project has no public address %s", address)
	case found[0].Holder != "":
		return s.fail("detach it there first", "%s is in use by %s, and anneal takes no address from another", address, found[0].Holder)
	default:
		return brief(found[0])
	}
}

// addressTypes are how a cloud gives a machine a public address: a new one, or one that it borrows.
type addressTypes struct {
	allocation, association string
	allocate, associate     func(scope) fields
	attribute               string // of the allocation, which holds the address
}

// declareAddress adds what leads to a machine from outside. It returns the machine's addresses, given its own.
func (f *file) declareAddress(m *stack, p *pool, types addressTypes, own expr) func(scope) fields {
	at := f.pos(p.path...)
	m.add(at, "address", types.allocation, types.allocate).Condition = when(p.allocates)
	m.add(f.pos(p.at("public_addresses")...), borrowed, choiceType, func(s scope) fields {
		address := p.PublicAddresses[s.number()]
		return fields{"asked": address, "chosen": borrow(s.at(f.pos(p.at("public_addresses", s.number())...)), address)}
	}).Condition = when(p.borrows)
	m.add(at, "association", types.association, types.associate).Condition = when(p.borrows)

	return func(s scope) fields {
		facts := fields{"address": own(s)}
		if p.borrows(s) {
			facts["public_address"] = s.chosen(borrowed, "address")
		} else if p.allocates(s) {
			facts["public_address"] = s.attribute("address", types.attribute)
		}
		return facts
	}
}
