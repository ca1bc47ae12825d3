package installer

import (
	"cmp"
	"slices"
	"strings"

	"anneal/internal/inventory"
	"anneal/internal/source"
	"anneal/internal/value"
)

var endpointVariables = []string{inventory.ClusterMethod, inventory.ClusterHostname, inventory.ClusterPublicHostname}

// claim is one place where the file says what a variable of the endpoint is.
type claim struct {
	variable string
	text     string
	by       string // the place, for messages
	pos      source.Pos
}

// takeClaims notes a map's keys that speak of the endpoint, and returns the rest.
func (f *file) takeClaims(node *source.Node, name string) *source.Node {
	const prefix = "openshift_master_"
	rest := &source.Node{Kind: value.KindMap}
	for _, pair := range pairs(node) {
		variable := prefix + strings.TrimPrefix(pair.Key, prefix)
		if !slices.Contains(endpointVariables, variable) {
			rest.Pairs = append(rest.Pairs, pair)
		} else if text := f.optional(node, pair.Key, value.KindString); text != nil {
			f.claims = append(f.claims, claim{variable, text.Scalar.Str(), name + "." + pair.Key, pair.KeyPos})
		}
	}
	return rest
}

// balancerClaims returns what the master_lb host says of the endpoint by its names.
func (f *file) balancerClaims() []claim {
	balancers := f.with(balancerRole)
	if len(balancers) == 0 {
		return nil
	}
	h := balancers[0]
	by := "the master_lb host " + h.name
	hostname, public := h.node.Get("hostname").Value().Str(), h.node.Get("public_hostname").Value().Str()
	claims := []claim{{inventory.ClusterHostname, cmp.Or(hostname, h.name), by, h.node.Pos}}
	if hostname != "" && public != "" {
		claims = append(claims, claim{inventory.ClusterPublicHostname, public, by, h.node.Pos})
	}
	return claims
}

// settleEndpoint adds the endpoint to the deployment's variables, if all that speak of it agree.
func (f *file) settleEndpoint() {
	settled := map[string]claim{}
	for _, c := range append(f.balancerClaims(), f.claims...) {
		first, twice := settled[c.variable]
		if !twice {
			settled[c.variable] = c
		} else if !strings.EqualFold(first.text, c.text) {
			f.fail(c.pos, "the API has one endpoint: remove one of them, or make them agree",
				"%s says %s, but %s (line %d) says %s", c.by, c.text, first.by, first.pos.Line, first.text)
		}
	}
	hostname := settled[inventory.ClusterHostname].text
	defaults := map[string]string{inventory.ClusterPublicHostname: hostname}
	if hostname != "" && f.release != "3.9" {
		defaults[inventory.ClusterMethod] = "native"
	}
	for _, variable := range endpointVariables {
		if text := cmp.Or(settled[variable].text, defaults[variable]); text != "" {
			f.vars = f.vars.With(variable, value.String(text))
		}
	}
}
