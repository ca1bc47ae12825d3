package sandbox_test

import (
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"

	"anneal/internal/sandbox"
)

func TestGophercloudReachesEveryServiceThroughTheCatalog(t *testing.T) {
	server := httptest.NewServer(demo(t).cloud)
	defer server.Close()
	provider, err := openstack.AuthenticatedClient(t.Context(), gophercloud.AuthOptions{
		IdentityEndpoint: server.URL + sandbox.IdentityPath, DomainName: sandbox.Domain,
		Username: sandbox.Username, Password: sandbox.Password, TenantName: sandbox.Project,
	})
	if err != nil {
		t.Fatal(err)
	}
	for path, connect := range map[string]func(*gophercloud.ProviderClient, gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error){
		"flavors": openstack.NewComputeV2, "networks": openstack.NewNetworkV2,
		"images": openstack.NewImageV2, "lbaas/pools": openstack.NewLoadBalancerV2,
	} {
		service, err := connect(provider, gophercloud.EndpointOpts{Region: sandbox.Region})
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		var body map[string]any
		response, err := service.Get(t.Context(), service.ServiceURL(path), &body, nil)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		response.Body.Close()
		if body[strings.TrimPrefix(path, "lbaas/")] == nil || !strings.HasPrefix(response.Header.Get("X-Openstack-Request-Id"), "req-") {
			t.Errorf("%s: got %v with %v", path, body, response.Header)
		}
	}
}

func TestLoginNeedsTheRightPasswordAndProject(t *testing.T) {
	c := demo(t)
	for _, body := range []string{
		credentials("demo", "wrong", "demo"),
		credentials("demo", sandbox.Password, "small"),
		credentials("nobody", sandbox.Password, "nobody"),
	} {
		c.want(401, "POST", sandbox.IdentityPath+"/auth/tokens", body).has("error.title", "Unauthorized")
	}
}

func TestEveryServiceRefusesAnUnknownOrExpiredToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := demo(t)
		paths := []string{nova + "/servers", neutron + "/ports", octavia + "/pools", "/image/v2/images"}
		for _, path := range paths {
			c.get(path)
			c.with("X-Auth-Token", "guess").want(401, "GET", path, "").has("error.code", "401")
		}
		time.Sleep(time.Hour)
		for _, path := range paths {
			c.want(401, "GET", path, "")
		}
	})
}

func TestProjectsDoNotSeeEachOther(t *testing.T) {
	c := demo(t)
	c.make("server", nova+"/servers", tinyServer)
	c.make("lb", octavia+"/loadbalancers", `"vip_subnet_id": "$private"`)
	small := c.as("small")
	small.get(neutron+"/networks").has("networks.*.name", `["ext-net","small-net"]`)
	small.get(nova+"/servers").has("servers", "[]")
	small.get(octavia+"/loadbalancers").has("loadbalancers", "[]")
	small.want(404, "DELETE", c.expand(neutron+"/networks/$home"), "")
	small.want(404, "DELETE", c.expand(nova+"/servers/$server"), "")
	small.want(403, "DELETE", c.expand(octavia+"/loadbalancers/$lb"), "")
	small.want(400, "GET", c.expand(nova+"/$project/servers"), "")
	small.want(403, "DELETE", neutron+"/networks/$ext", "")
}

func TestSmallAccountMeetsItsQuotas(t *testing.T) {
	c := demo(t).as("small")
	c.want(409, "POST", neutron+"/networks", `{"networks": [{}, {}]}`).has("NeutronError.type", "OverQuota")
	c.get(neutron+"/quotas/$project/details").has("quota.network", `{"limit":2,"reserved":0,"used":1}`)

	c.make("one", nova+"/servers", tinyServer)
	c.make("two", nova+"/servers", tinyServer)
	c.refuses(nova+"/servers", tinyServer, []refusal{{"", 403, "Quota exceeded for cores, instances: Requested 1, 1, but already used 2, 2 of 2, 2"}})
	c.want(403, "POST", nova+"/servers/$one/action", `{"resize": {"flavorRef": "3"}}`)
	c.get(nova+"/limits").has("limits.absolute.totalRAMUsed", "1024").has("limits.absolute.maxTotalInstances", "2")

	c.make("lb", octavia+"/loadbalancers", `"vip_subnet_id": "$private"`)
	c.refuses(octavia+"/loadbalancers", "", []refusal{{`"vip_subnet_id": "$private"`, 403, "Quota has been met"}})
}

func TestWhatIsNotSimulatedSaysSo(t *testing.T) {
	c := demo(t)
	c.want(404, "GET", neutron+"/trunks", "").says("does not simulate GET /network/v2.0/trunks")
	c.want(400, "GET", nova+"/servers?changes-since=2020-01-01", "").says("does not simulate")
	c.refuses(nova+"/servers", tinyServer, []refusal{
		{`"block_device_mapping_v2": [{"source_type": "snapshot"}]`, 400, "does not simulate volume snapshots"},
		{`"networks": [{"uuid": "$home", "tag": "a"}]`, 400, "does not simulate this use of 'tag'"},
		{`"max_count": 2`, 400, "does not simulate"},
	})
}
