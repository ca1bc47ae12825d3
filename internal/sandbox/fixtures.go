package sandbox

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

// An account is a user and a project of the same name.
type account struct {
	name      string
	userID    string
	projectID string
	cidr      string         // of its ready-made network
	quotas    map[string]int // what is not listed has no limit
}

var (
	// operator owns what the cloud provides. It can do only what adminRoutes allows.
	operator = newAccount("admin", "", nil)

	accounts = []*account{
		newAccount(Username, "10.0.0.0/16", nil),
		newAccount("small", "10.1.0.0/24", map[string]int{
			"instances": 2, "cores": 2, "ram": 4096,
			"network": 2, "subnet": 2, "router": 2, "port": 10, "floatingip": 1, "security_group": 3,
			"loadbalancer": 1, "volume": 2, "gigabytes": 10,
		}),
	}

	users = append([]*account{operator}, accounts...)

	images = []object{newImage("Ubuntu 16.04 LTS"), newImage("cirros")}

	flavors = []object{
		{"id": "1", "name": "m1.tiny", "vcpus": 1, "ram": 512, "disk": 1},
		{"id": "10", "name": "t1", "vcpus": 1, "ram": 256, "disk": 1},
		{"id": "2", "name": "m1.small", "vcpus": 1, "ram": 2048, "disk": 20},
		{"id": "3", "name": "m1.medium", "vcpus": 2, "ram": 4096, "disk": 40},
		{"id": "4", "name": "m1.large", "vcpus": 4, "ram": 8192, "disk": 80},
	}

	zones = []string{fullZone, "az2", "nova"}
)

// fullZone is listed as available, but has room for no server.
const fullZone = "az-full"

func newAccount(name, cidr string, quotas map[string]int) *account {
	return &account{name, keystoneID("user " + name), keystoneID("project " + name), cidr, quotas}
}

func accountOf(projectID string) *account {
	for _, a := range accounts {
		if a.projectID == projectID {
			return a
		}
	}
	return operator
}

// quota returns -1 for no limit, as the services do.
func (a *account) quota(name string) int {
	if limit, limited := a.quotas[name]; limited {
		return limit
	}
	return -1
}

func (a *account) exceeds(name string, total int) bool {
	return a.quota(name) >= 0 && total > a.quota(name)
}

// stableID is the same on every run.
func stableID(name string) string {
	return uuid.NewSHA1(uuid.NameSpaceOID, []byte("anneal sandbox "+name)).String()
}

func keystoneID(name string) string { return strings.ReplaceAll(stableID(name), "-", "") }

// seed makes the fixtures that live in the store.
func seed(r *request) error {
	r = r.as(operator)
	made := 0
	r.newID = func() string {
		made++
		return stableID(strconv.Itoa(made))
	}
	external, _, err := seedNetwork(r,
		object{"name": "ext-net", "router:external": true},
		object{"name": "ext-subnet", "cidr": "172.24.0.0/16", "enable_dhcp": false})
	if err != nil {
		return fmt.Errorf("making the external network: %w", err)
	}
	for _, a := range accounts {
		if err := seedProject(r.as(a), external); err != nil {
			return fmt.Errorf("making project %s: %w", a.name, err)
		}
	}
	return nil
}

func seedProject(r *request, external object) error {
	if err := createDefaultGroup(r); err != nil {
		return err
	}
	_, subnet, err := seedNetwork(r,
		object{"name": r.account.name + "-net"},
		object{"name": "private-subnet", "cidr": r.account.cidr})
	if err != nil {
		return err
	}
	router, err := r.insert(routers, object{
		"name":                  r.account.name + "-router",
		"external_gateway_info": object{"network_id": external.id()},
	})
	if err != nil {
		return err
	}
	_, err = plugSubnet(r, router, subnet.id())
	return err
}

func seedNetwork(r *request, networkFields, subnetFields object) (network, subnet object, err error) {
	if network, err = r.insert(networks, networkFields); err != nil {
		return nil, nil, err
	}
	subnet, err = r.insert(subnets, subnetFields.with(object{"network_id": network.id(), "ip_version": 4}))
	return network, subnet, err
}
