package ec2

import "anneal/internal/resource"

func (s service) networkTypes() []resource.Type {
	return []resource.Type{s.vpc(), s.subnet()}
}
