package openstack

import "slices"

var scenarios = slices.Concat(
	aodhScenarios(),
	cinderScenarios,
	designateScenarios,
	glanceScenarios,
	l7Scenarios,
	lbaasV1Scenarios,
	neutronScenarios,
	novaScenarios,
	octaviaScenarios,
	swiftScenarios,
)

const (
	openEgress = `{direction: egress, ethertype: IPv4, protocol: null}, {direction: egress, ethertype: IPv6, protocol: null}`
	publicKey  = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g test"
)

var ownNetwork = fixture{"Neutron::Net", "own", `{}`}
