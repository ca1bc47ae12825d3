package sandbox_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/sandbox"
)

func onDisk(t testing.TB) sandbox.Options {
	return sandbox.Options{Path: filepath.Join(t.TempDir(), "state", "cloud")}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFixturesHaveTheSameIDsInEveryCloud(t *testing.T) {
	if diff := cmp.Diff(demo(t).ids, open(t, onDisk(t)).ids); diff != "" {
		t.Error(diff)
	}
}

func TestAnotherCloudOnTheFileCarriesOnWithoutAClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opts := onDisk(t)
		opts.Delay = time.Second
		first := open(t, opts)
		first.make("server", nova+"/servers", tinyServer+`, "user_data": "c2VjcmV0", "adminPass": "hunter2"`)
		first.make("lb", octavia+"/loadbalancers", `"vip_subnet_id": "$private"`)

		second := *first // keeps the token
		second.cloud = open(t, opts).cloud
		second.get(theServer).has("server.status", "BUILD")
		time.Sleep(time.Second)
		second.get(theServer).has("server.status", "ACTIVE")
		for _, path := range []string{theServer, theBalancer, neutron + "/ports"} {
			if diff := cmp.Diff(first.get(path).body, second.get(path).body); diff != "" {
				t.Errorf("%s:\n%s", path, diff)
			}
		}
		if stored := read(t, opts.Path); strings.Contains(stored, "c2VjcmV0") || strings.Contains(stored, "hunter2") {
			t.Error("the file holds a secret")
		}
	})
}

func TestCloudsSharingAFileNeverGiveOutAnAddressTwice(t *testing.T) {
	const clouds, each = 4, 25
	opts := onDisk(t)
	var writers sync.WaitGroup
	for range clouds {
		c := open(t, opts)
		writers.Go(func() {
			for range each {
				if a := c.call("POST", neutron+"/ports", `{"port": {"network_id": "$home", "name": "shared"}}`); a.status != 201 {
					t.Error(a.body)
				}
			}
		})
	}
	writers.Wait()
	addresses := map[string]bool{}
	listed := open(t, opts).get(neutron + "/ports?name=shared").at("ports.*.fixed_ips.0.ip_address")
	for address := range strings.SplitSeq(strings.Trim(listed, "[]"), ",") {
		addresses[address] = true
	}
	if len(addresses) != clouds*each {
		t.Errorf("got %d addresses, want %d", len(addresses), clouds*each)
	}
}

func TestTornLastRecordIsDropped(t *testing.T) {
	opts := onDisk(t)
	c := open(t, opts)
	c.make("net", neutron+"/networks", `"name": "whole"`)
	c.make("net", neutron+"/networks", `"name": "torn", "description": "`+strings.Repeat("x", 255)+`"`)
	stored := read(t, opts.Path)
	write(t, opts.Path, stored[:len(stored)-20])

	open(t, opts).make("net", neutron+"/networks", `"name": "later"`)
	open(t, opts).get(neutron+"/networks").has("networks.*.name", `["ext-net","demo-net","whole","later"]`)
}

func TestCompactionKeepsTheFileSmallAndOthersInStep(t *testing.T) {
	const renames = 1500
	opts := onDisk(t)
	writer, reader := open(t, opts), open(t, opts)
	writer.make("doomed", neutron+"/networks", `"name": "doomed"`)
	writer.make("net", neutron+"/networks", "")
	reader.get(writer.expand(neutron + "/networks/$doomed"))
	writer.want(204, "DELETE", neutron+"/networks/$doomed", "")
	for i := range renames {
		writer.want(200, "PUT", neutron+"/networks/$net", fmt.Sprintf(`{"network": {"name": "n%d"}}`, i+1))
	}
	if lines := strings.Count(read(t, opts.Path), "\n"); lines > renames/2 {
		t.Errorf("the file has %d lines", lines)
	}
	reader.get(neutron+"/networks").has("networks.*.name", `["ext-net","demo-net","n1500"]`)
}

func TestReadsAndRefusalsWriteNothing(t *testing.T) {
	opts := onDisk(t)
	c := open(t, opts)
	before := read(t, opts.Path)
	c.want(400, "POST", neutron+"/ports", `{"ports": [{"network_id": "$home"}, {"colour": 1}]}`)
	c.get(neutron+"/ports").has("ports.*.device_owner", `["network:router_interface"]`)
	if read(t, opts.Path) != before {
		t.Error("the file changed")
	}
}

func TestForeignOrDamagedFileIsRefusedAndLeftAlone(t *testing.T) {
	opts := onDisk(t)
	open(t, opts)
	for content, want := range map[string]string{
		"my notes":                    "not a sandbox file",
		read(t, opts.Path) + "junk\n": "damaged",
	} {
		write(t, opts.Path, content)
		if _, err := sandbox.New(opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if read(t, opts.Path) != content {
			t.Errorf("the file that is %s was changed", want)
		}
	}
}

func TestDeletingTheFileStartsAgainFromTheFixtures(t *testing.T) {
	opts := onDisk(t)
	c := open(t, opts)
	c.make("net", neutron+"/networks", "")
	if err := os.Remove(opts.Path); err != nil {
		t.Fatal(err)
	}
	c.get(neutron+"/networks").has("networks.*.id", `["$ext","$home"]`)
}

func BenchmarkWith3000Servers(b *testing.B) {
	opts := onDisk(b)
	c := open(b, opts)
	for range 3000 {
		c.make("server", nova+"/servers", tinyServer)
	}
	for name, path := range map[string]string{
		"get": theServer, "list 1000": nova + "/servers/detail", "filter ports": neutron + "/ports?device_id=$server",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				c.get(path)
			}
		})
	}
	b.Run("create and delete", func(b *testing.B) {
		for b.Loop() {
			c.make("extra", nova+"/servers", tinyServer)
			c.want(204, "DELETE", nova+"/servers/$extra", "")
		}
	})
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			if _, err := sandbox.New(opts); err != nil {
				b.Fatal(err)
			}
		}
	})
}
