package ec2

import "anneal/internal/resource"

func (s service) computeTypes() []resource.Type {
	return nil
}
