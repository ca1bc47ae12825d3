package sandbox_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"anneal/internal/sandbox"
)

const (
	tinyServer = `"name": "web", "imageRef": "$cirros", "flavorRef": "1", "networks": [{"uuid": "$home"}]`
	publicKey  = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
	theServer  = nova + "/servers/$server"
)

func TestServersAreCheckedBeforeTheyAreAccepted(t *testing.T) {
	c := demo(t)
	c.make("bare", neutron+"/networks", "")
	c.make("port", neutron+"/ports", `"network_id": "$home", "device_id": "someone"`)
	c.refuses(nova+"/servers", tinyServer, []refusal{
		{`"colour": 1`, 400, "'colour' was unexpected"},
		{`"tags": ["too-early"]`, 400, "'tags' was unexpected"},
		{`"flavorRef": "m1.tiny"`, 400, "Flavor m1.tiny could not be found"},
		{`"imageRef": "$nowhere"`, 400, "Can not find requested image"},
		{`"key_name": "lost"`, 400, "Invalid key_name"},
		{`"availability_zone": "moon"`, 400, "availability zone is not available"},
		{`"security_groups": [{"name": "lost"}]`, 400, "Unable to find security_group"},
		{`"metadata": {"n": 1}`, 400, "not a valid string"},
		{`"networks": [{"uuid": "$bare"}]`, 400, "requires a subnet"},
		{`"networks": [{"uuid": "$home", "fixed_ip": "10.0.0.1"}]`, 400, "already in use"},
		{`"networks": [{"port": "$port"}]`, 409, "still in use"},
		{`"networks": []`, 409, "Multiple possible networks"},
	})
}

func TestErrorsDoNotQuoteBootData(t *testing.T) {
	a := demo(t).want(400, "POST", nova+"/servers", `{"server": {`+tinyServer+`, "user_data": "hunter2!"}}`)
	a.says("base64")
	if strings.Contains(a.body, "hunter2") {
		t.Errorf("got %s", a.body)
	}
}

func TestServerTransitionsTakeTheDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, sandbox.Options{Delay: time.Second})
		passes := func(during, after string) {
			t.Helper()
			time.Sleep(time.Second - time.Nanosecond)
			c.get(theServer).has("server.status", during)
			c.want(409, "POST", theServer+"/metadata", `{"metadata": {}}`).has("conflictingRequest.code", "409")
			time.Sleep(time.Nanosecond)
			c.get(theServer).has("server.status", after)
		}
		act := func(status int, body string) { t.Helper(); c.want(status, "POST", theServer+"/action", body) }

		c.make("server", nova+"/servers", tinyServer)
		passes("BUILD", "ACTIVE")
		act(400, `{"resize": {"flavorRef": "1"}}`)
		act(409, `{"confirmResize": null}`)
		act(202, `{"resize": {"flavorRef": "2"}}`)
		passes("RESIZE", "VERIFY_RESIZE")
		act(409, `{"rebuild": {"imageRef": "$cirros"}}`)
		act(204, `{"confirmResize": null}`)
		passes("VERIFY_RESIZE", "ACTIVE")
		act(202, `{"resize": {"flavorRef": "3"}}`)
		passes("RESIZE", "VERIFY_RESIZE")
		act(202, `{"revertResize": null}`)
		passes("REVERT_RESIZE", "ACTIVE")
		c.remember("ubuntu", "/image/v2/images?name=Ubuntu+16.04+LTS", "images.0.id")
		act(202, `{"rebuild": {"imageRef": "$ubuntu"}}`)
		passes("REBUILD", "ACTIVE")
		act(202, `{"os-stop": null}`)
		passes("ACTIVE", "SHUTOFF")
		c.get(theServer).has("server.flavor.id", "2").has("server.image.id", "$ubuntu")

		c.want(204, "DELETE", theServer, "")
		c.get(theServer).has("server.OS-EXT-STS:task_state", "deleting")
		time.Sleep(time.Second)
		c.want(404, "GET", theServer, "").has("itemNotFound.code", "404")
	})
}

func TestSecondServerToBuildOnAPortFailsAndKeepsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, sandbox.Options{Delay: time.Second})
		c.make("port", neutron+"/ports", `"network_id": "$home"`)
		c.make("winner", nova+"/servers", tinyServer+`, "networks": [{"port": "$port"}]`)
		c.make("server", nova+"/servers", tinyServer+`, "networks": [{"uuid": "$home"}, {"port": "$port"}]`)
		time.Sleep(time.Second)
		c.get(theServer).has("server.status", "ERROR")
		c.get(neutron+"/ports?device_id=$server").has("ports", "[]")
		c.get(neutron+"/ports/$port").has("port.device_id", "$winner")
	})
}

func TestFullZoneFailsLateAndOthersShareTheLoad(t *testing.T) {
	c := demo(t)
	c.make("server", nova+"/servers", tinyServer+`, "availability_zone": "az-full"`)
	c.get(theServer).has("server.status", "ERROR").has("server.fault.message", "No valid host was found. ").has("server.addresses", "{}")
	c.want(204, "DELETE", theServer, "")
	c.make("server", nova+"/servers", tinyServer)
	c.make("server", nova+"/servers", tinyServer)
	c.get(nova+"/servers/detail").has("servers.*.OS-EXT-AZ:availability_zone", `["nova","az2"]`)
}

func TestNovaDeletesItsOwnPortsAndUnbindsOurs(t *testing.T) {
	c := demo(t)
	c.make("ours", neutron+"/ports", `"network_id": "$home", "fixed_ips": [{"ip_address": "10.0.0.6"}]`)
	c.ids["public"] = c.make("fip", neutron+"/floatingips", `"floating_network_id": "$ext", "port_id": "$ours"`).at("floatingip.floating_ip_address")
	c.make("server", nova+"/servers", tinyServer+`, "networks": [{"uuid": "$home", "fixed_ip": "10.0.0.5"}, {"port": "$ours"}]`)
	c.get(theServer).has("server.addresses.demo-net.*.addr", `["10.0.0.5","10.0.0.6","$public"]`).
		has("server.addresses.demo-net.*.OS-EXT-IPS:type", `["fixed","fixed","floating"]`)
	c.remember("novas", theServer+"/os-interface", "interfaceAttachments.0.port_id")

	c.want(409, "POST", theServer+"/os-interface", `{"interfaceAttachment": {"port_id": "$ours"}}`)
	c.want(409, "POST", theServer+"/os-interface", `{"interfaceAttachment": {"net_id": "$home", "fixed_ips": [{"ip_address": "10.0.0.1"}]}}`)
	c.ids["extra"] = c.want(200, "POST", theServer+"/os-interface", `{"interfaceAttachment": {"net_id": "$home"}}`).at("interfaceAttachment.port_id")
	c.want(202, "DELETE", theServer+"/os-interface/$extra", "")
	c.want(404, "GET", neutron+"/ports/$extra", "")

	c.want(204, "DELETE", theServer, "")
	c.want(404, "GET", neutron+"/ports/$novas", "")
	c.get(neutron+"/ports/$ours").has("port.device_id", "").has("port.status", "DOWN")
}

func TestMicroversionsChangeTheAPIExceptAtTheLegacyRoot(t *testing.T) {
	c := demo(t).microversion("2.52")
	c.make("server", nova+"/$project/servers", tinyServer+`, "tags": ["kept"]`)
	a := c.get(theServer).has("server.tags", `["kept"]`).has("server.flavor.id", "(absent)")
	if got := a.header.Get("OpenStack-API-Version"); got != "compute 2.52" {
		t.Errorf("confirmed version %q", got)
	}
	c.microversion("2.25").want(404, "GET", theServer+"/tags", "")
	c.microversion("2.94").want(406, "GET", theServer, "")
	c.want(204, "PUT", theServer+"/tags/kept", "")

	a = c.make("server", "/compute/v2/$project/servers", tinyServer+`, "tags": ["dropped"]`)
	if got := a.header.Get("OpenStack-API-Version"); got != "" {
		t.Errorf("the legacy root confirmed version %q", got)
	}
	c.get(theServer+"/tags").has("tags", "[]")
}

func TestServerListMatchesNamesAsPatternsNewestFirst(t *testing.T) {
	c := demo(t)
	for _, name := range []string{"web", "db", "web-2"} {
		c.make("server", nova+"/servers", tinyServer+`, "name": "`+name+`"`)
	}
	c.get(nova+"/servers?name=eb").has("servers.*.name", `["web-2","web"]`)
	c.get(nova+"/servers?limit=1&marker=$server").has("servers.*.name", `["db"]`).has("servers_links.0.rel", "next")
	c.get(nova+"/servers?tags=ignored-before-2.26").has("servers.*.name", `["web-2","db","web"]`)
}

func TestMetadataIsMergedByPostAndReplacedByPut(t *testing.T) {
	c := demo(t)
	c.make("server", nova+"/servers", tinyServer+`, "metadata": {"a": "1"}`)
	c.want(200, "POST", theServer+"/metadata", `{"metadata": {"b": "2"}}`).has("metadata", `{"a":"1","b":"2"}`)
	c.want(200, "PUT", theServer+"/metadata", `{"metadata": {"c": "3", "d": "4"}}`)
	c.want(204, "DELETE", theServer+"/metadata/c", "")
	c.want(404, "DELETE", theServer+"/metadata/c", "")
	c.get(theServer).has("server.metadata", `{"d":"4"}`)
}

func TestKeypairsAreImportedOncePerName(t *testing.T) {
	const body = `{"keypair": {"name": "key", "public_key": "` + publicKey + `"}}`
	c := demo(t)
	c.want(200, "POST", nova+"/os-keypairs", body).has("keypair.fingerprint", "65:96:2d:fc:e8:d5:a9:11:64:0c:0f:ea:00:6e:5b:bd")
	c.want(409, "POST", nova+"/os-keypairs", body)
	c.want(400, "POST", nova+"/os-keypairs", `{"keypair": {"name": "other", "public_key": "junk"}}`)
	c.as("small").microversion("2.2").want(201, "POST", nova+"/os-keypairs", body)
	c.want(202, "DELETE", nova+"/os-keypairs/key", "")
	c.get(nova+"/os-keypairs").has("keypairs", "[]")
}
