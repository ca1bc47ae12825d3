package openstack

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"anneal/internal/provider/openstack/cinder"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func TestNovasMistakesAreFoundWithNoCloud(t *testing.T) {
	const v1, v2 = `Server {flavor: f, block_device_mapping: `, `Server {flavor: f, block_device_mapping_v2: `
	tags := func(count int) (list string) {
		for i := range count {
			list += fmt.Sprintf("t%d, ", i)
		}
		return "[" + list + "t0]"
	}
	for _, c := range [][2]string{
		{v1 + `[{device_name: /dev/vda, volume_id: v, snapshot_id: ""}], image: i}`, ""},
		{v2 + `[{volume_id: v}, {volume_id: w, boot_index: -1}, {swap_size: 1}, {ephemeral_size: 1, ephemeral_format: xfs}], image: ""}`, ""},
		{v1 + `[{device_name: vdb, volume_id: v}]}`, `or a volume to boot from`},
		{v1 + `[{device_name: vda}]}`, `one of "volume_id", "snapshot_id"`},
		{v1 + `[{device_name: vda, volume_id: v}], block_device_mapping_v2: [{volume_id: v}]}`, `cannot both be set`},
		{v2 + `[{volume_id: v, boot_index: 1}]}`, `or a volume to boot from`},
		{v2 + `[{volume_id: v}], image: i}`, `[block_device_mapping_v2 0] the server has more than one disk to boot from`},
		{v2 + `[{volume_id: v}, {snapshot_id: s}]}`, `[block_device_mapping_v2 1] the server has more than one`},
		{v2 + `[{volume_id: v, swap_size: 1}]}`, `"volume_id" and "swap_size" cannot both be set`},
		{v2 + `[{image: i}]}`, `needs "volume_size"`},
		{v2 + `[{volume_id: v}], user_data_update_policy: REBUILD}`, `leaves a boot volume as it is`},
		{`Server {flavor: f, image: i, personality: {/a: b}, user_data_update_policy: REBUILD}`, `both user_data and personality`},
		{`Server {flavor: f, image: i, personality: {/a: [b]}}`, `must be a string`},
		{`Server {flavor: f, image: i, networks: [{network: n, tag: a/b}]}`, `no slash`},
		{`ServerGroup {policies: [affinity, anti-affinity]}`, `one policy, not 2`},
		{`ServerGroup {policies: [affinity], rules: {max_server_per_host: 2}}`, `only to the policy anti-affinity`},
		{`Server {flavor: f, image: i, tags: ` + tags(50) + `}`, ""},
		{`Server {flavor: f, image: i, tags: ` + tags(51) + `}`, `51 tags, and Nova allows 50`},
		{`KeyPair {name: "key "}`, `no space at either end`},
		{`Flavor {ram: 1, vcpus: 1, flavorid: a/b}`, `letters, digits`},
		{`Flavor {ram: 1, vcpus: 1, extra_specs: {a/b: c}}`, `not a key that Nova takes`},
		{`Flavor {ram: 1, vcpus: 1, extra_specs: {a: ` + strings.Repeat("x", 256) + `}}`, `too long`},
	} {
		typ, properties, _ := strings.Cut(c[0], " ")
		_, problems := offlineCatalog().Type("OS::Nova::" + typ).Schema().Coerce(parseYAML(t, properties))
		if len(problems) != min(len(c[1]), 1) || !strings.Contains(fmt.Sprint(problems), c[1]) {
			t.Errorf("%s: got %v, want %q", c[0], problems, c[1])
		}
	}
}

func TestWhatAServerWarnsOfOrCannotBuild(t *testing.T) {
	const id = "0e3e1f0c-5b0a-4c5e-9d57-0d1f6c1f2a11"
	for _, c := range [][3]string{
		{`software_config_transport: ZAQAR_MESSAGE`, "", ""},
		{`user_data_format: SOFTWARE_CONFIG, software_config_transport: POLL_TEMP_URL`, "", ""},
		{`user_data_format: SOFTWARE_CONFIG, software_config_transport: ZAQAR_MESSAGE`, "", "ZAQAR_MESSAGE"},
		{`user_data_format: RAW, user_data: ` + id, "", "the id of no config"},
		{`user_data: ` + id, "gets this id itself", ""},
		{`admin_user: me`, "makes no user", ""},
		{`block_device_mapping_v2: [{snapshot_id: s}]`, "stays in the cloud", ""},
		{`block_device_mapping_v2: [{snapshot_id: s, delete_on_termination: false}]`, "", ""},
	} {
		schema, inputs := declared(t, "Nova::Server {"+c[0]+"}")
		warnings, refusal := schema.Warn(inputs), schema.Unbuildable(inputs)
		if (len(warnings) == 0) != (c[1] == "") || !strings.Contains(fmt.Sprint(warnings), c[1]) || (refusal == "") != (c[2] == "") || !strings.Contains(refusal, c[2]) {
			t.Errorf("%s: warns %v and refuses %q", c[0], warnings, refusal)
		}
	}
}

func TestWhereAServersDataLies(t *testing.T) {
	type facts struct{ own, perishes, pinned bool }
	for mapping, want := range map[string]facts{
		`[]`:                                            {own: true},
		`[{volume_id: v, boot_index: -1}]`:              {own: true, pinned: true},
		`[{volume_id: v}, {swap_size: 1}]`:              {pinned: true},
		`[{volume_id: v}, {ephemeral_size: 1}]`:         {own: true, pinned: true},
		`[{volume_id: v, delete_on_termination: true}]`: {perishes: true, pinned: true},
		`[{image: i}]`:                                  {},
		`[{image: i, delete_on_termination: true}]`:     {own: true},
	} {
		schema, inputs := declared(t, "Nova::Server {block_device_mapping_v2: "+mapping+"}")
		got := facts{
			own:      schema.HoldsData(inputs),
			perishes: slices.ContainsFunc(schema.Claims(inputs), func(c resource.Claim) bool { return c.Perishes != "" }),
			pinned:   offlineCatalog().Type(schema.Name).(resource.Placer).FixedBy(inputs) != "",
		}
		if got != want {
			t.Errorf("%s: got %+v, want %+v", mapping, got, want)
		}
	}
}

func TestAServerCountsTheVolumesThatNovaMakes(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		server := w.catalog.Type("OS::Nova::Server")
		amounts, err := server.(resource.Metered).Usage(w.ctx, w.parse(`{block_device_mapping_v2:
			[{image: i, volume_size: 3}, {snapshot_id: s, volume_size: 4}, {volume_id: v, volume_size: 9}, {swap_size: 9}]}`))
		w.must(err)
		if volumes := cinder.NewClient(nil).Volumes.Meter(); amounts[volumes] != 2 || amounts[cinder.Gigabytes] != 7 {
			w.Errorf("it takes %v", amounts)
		}
	})
}

func TestTooMuchMetadataIsFoundBeforehand(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		metadata := value.Map()
		for i := range 128 {
			metadata = metadata.With(fmt.Sprint(i), value.String("x"))
		}
		problems, err := w.catalog.Type("OS::Nova::Server").(resource.Vetter).Vet(w.ctx, value.Null.With("metadata", metadata))
		if !strings.Contains(fmt.Sprint(problems), "129 keys with anneal's marker, and this project allows 128") {
			w.Errorf("got %v, %v", problems, err)
		}
	})
}

func TestAServerGroupIsFoundPastNovasPageLimit(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		var last *thing
		for _, name := range []string{"one", "two", "three"} {
			last = w.add("Nova::ServerGroup", name, `{}`)
		}
		w.misbehave(func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
			r.URL.RawQuery += "&limit=2"
			return sandbox.RoundTrip(r)
		})
		if id, err := last.Find(w.ctx, last.obj); id != last.obj.ID {
			w.Errorf("Find gives %q, %v", id, err)
		}
	})
}
