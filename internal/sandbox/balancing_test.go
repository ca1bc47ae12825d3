package sandbox_test

import (
	"testing"
	"testing/synctest"
	"time"

	"anneal/internal/sandbox"
)

const (
	httpListener = `"loadbalancer_id": "$lb", "protocol": "HTTP", "protocol_port": 80`
	httpPool     = `"listener_id": "$listener", "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN"`
	httpMonitor  = `"pool_id": "$pool", "type": "HTTP", "delay": 5, "timeout": 3, "max_retries": 3`
	webMember    = `"address": "10.0.0.9", "protocol_port": 80`
	theBalancer  = octavia + "/loadbalancers/$lb"
	theMembers   = octavia + "/pools/$pool/members"
)

func withBalancer(t *testing.T) *client {
	c := demo(t)
	c.ids["vip"] = c.make("lb", octavia+"/loadbalancers", `"vip_subnet_id": "$private"`).
		has("loadbalancer.provisioning_status", "PENDING_CREATE").at("loadbalancer.vip_port_id")
	c.make("listener", octavia+"/listeners", httpListener)
	c.make("pool", octavia+"/pools", httpPool)
	c.make("member", theMembers, webMember)
	c.make("monitor", octavia+"/healthmonitors", httpMonitor).has("healthmonitor.url_path", "/")
	return c
}

func TestBusyBalancerRefusesEveryWriteBelowIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, sandbox.Options{Delay: time.Second})
		c.make("lb", octavia+"/loadbalancers", `"vip_subnet_id": "$private"`)
		c.want(409, "DELETE", theBalancer, "").says("Invalid state PENDING_CREATE")
		for _, next := range [][3]string{
			{"listener", octavia + "/listeners", httpListener},
			{"pool", octavia + "/pools", httpPool},
			{"member", theMembers, webMember},
			{"monitor", octavia + "/healthmonitors", httpMonitor},
		} {
			c.refuses(next[1], next[2], []refusal{{"", 409, "is immutable"}})
			time.Sleep(time.Second)
			c.make(next[0], next[1], next[2])
		}
		c.want(409, "PUT", theMembers+"/$member", `{"member": {"weight": 2}}`)
		c.want(409, "DELETE", octavia+"/listeners/$listener", "")
		c.get(theBalancer).has("loadbalancer.provisioning_status", "PENDING_UPDATE")
		time.Sleep(time.Second)
		c.get(theBalancer+"/status").has("statuses.loadbalancer.provisioning_status", "ACTIVE").
			has("statuses.loadbalancer.listeners.0.pools.0.health_monitor.provisioning_status", "ACTIVE").
			has("statuses.loadbalancer.listeners.0.pools.0.members.*.id", `["$member"]`)
	})
}

func TestOctaviaRefusesDuplicatesAndMismatches(t *testing.T) {
	c := withBalancer(t)
	c.refuses(octavia+"/loadbalancers", "", []refusal{
		{"", 400, "VIP must contain one of"},
		{`"vip_subnet_id": "$nowhere"`, 400, "Subnet " + nowhere + " not found"},
		{`"vip_subnet_id": "$private", "vip_address": "10.0.0.1"`, 500, "already allocated"},
	})
	c.refuses(octavia+"/listeners", httpListener, []refusal{
		{`"protocol": "TCP"`, 409, "already using protocol HTTP and protocol_port 80"},
		{`"protocol_port": 0`, 400, "protocol_port"},
		{`"protocol": "UDP", "default_pool_id": "$pool"`, 400, "is invalid while the listener protocol"},
	})
	c.refuses(octavia+"/pools", httpPool, []refusal{
		{"", 409, "already has a default pool"},
		{`"protocol": "TCP"`, 400, "is invalid while the listener protocol"},
		{`"session_persistence": {"type": "APP_COOKIE"}`, 400, "cookie_name"},
	})
	c.refuses(theMembers, webMember, []refusal{{"", 409, "Another member"}, {`"weight": 300`, 400, "weight"}})
	c.refuses(octavia+"/healthmonitors", httpMonitor, []refusal{
		{"", 409, "already has a health monitor"},
		{`"description": "none here"`, 400, "Unknown attribute"},
	})
	c.want(400, "GET", octavia+"/pools?listener_id=$listener", "")
	c.want(400, "PUT", theMembers+"/$member", `{"member": {"address": "10.0.0.8"}}`).has("faultcode", "Client")
	c.want(204, "DELETE", octavia+"/healthmonitors/$monitor", "")
	c.refuses(octavia+"/healthmonitors", httpMonitor, []refusal{{`"type": "TCP", "url_path": "/"`, 400, "not a valid option"}})
}

func TestNullResetsAnOctaviaField(t *testing.T) {
	c := withBalancer(t)
	c.want(200, "PUT", theMembers+"/$member", `{"member": {"weight": 5}}`).has("member.weight", "5")
	c.want(200, "PUT", theMembers+"/$member", `{"member": {"weight": null}}`).has("member.weight", "1")
}

func TestPoolOutlivesItsListenerAndTakesItsChildren(t *testing.T) {
	c := withBalancer(t)
	c.want(204, "DELETE", octavia+"/listeners/$listener", "")
	c.get(octavia+"/pools/$pool").has("pool.listeners", "[]").has("pool.members.*.id", `["$member"]`)
	c.want(204, "DELETE", octavia+"/pools/$pool", "")
	c.want(404, "GET", theMembers+"/$member", "")
	c.want(404, "GET", octavia+"/healthmonitors/$monitor", "")
	c.want(204, "DELETE", theBalancer, "")
}

func TestBalancerWithChildrenGoesOnlyByCascade(t *testing.T) {
	c := withBalancer(t)
	c.get(neutron+"/ports/$vip").has("port.device_id", "lb-$lb")
	c.want(400, "DELETE", theBalancer, "").says("it has children")
	c.want(204, "DELETE", theBalancer+"?cascade=true", "")
	for _, path := range []string{theBalancer, octavia + "/listeners/$listener", octavia + "/pools/$pool", neutron + "/ports/$vip"} {
		c.want(404, "GET", path, "")
	}
}

func TestBalancerLeavesAPortThatItWasGiven(t *testing.T) {
	c := demo(t)
	c.make("port", neutron+"/ports", `"network_id": "$home", "fixed_ips": [{"ip_address": "10.0.0.8"}]`)
	c.make("lb", octavia+"/loadbalancers", `"vip_port_id": "$port"`).has("loadbalancer.vip_address", "10.0.0.8")
	c.want(204, "DELETE", theBalancer, "")
	c.get(neutron + "/ports/$port")
}
