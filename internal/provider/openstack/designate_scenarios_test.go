package openstack

func dnsZone(name string) fixture {
	return fixture{"Designate::Zone", "zone", `{name: ` + name + `.$stack.test., email: a@example.org}`}
}

var designateScenarios = []scenario{
	{name: "minimal", typ: "Designate::Zone", only: onLab, path: "designate/zones/$it", creates: "/zones", stages: []stage{{
		properties: `{name: a.$stack.test., email: a@example.org}`, cloud: `{name: a.$stack.test., type: PRIMARY, status: ACTIVE, description: $marker}`,
		attributes: `{show: {description: ""}}`,
	}}, replaced: `{name: b.$stack.test., email: a@example.org}`},
	{name: "full", typ: "Designate::Zone", only: onLab, path: "designate/zones/$it", creates: "/zones", stages: []stage{{
		properties: `{name: c.$stack.test., type: PRIMARY, email: a@example.org, ttl: 60, description: é}`,
		cloud:      `{email: a@example.org, ttl: 60, description: é $marker}`,
	}, {
		properties: `{name: c.$stack.test., type: PRIMARY, email: b@example.org}`, cloud: `{email: b@example.org, ttl: 3600, description: $marker, status: ACTIVE}`,
	}}},
	{name: "secondary", typ: "Designate::Zone", only: onStub, path: "designate/zones/$it", creates: "/zones", stages: []stage{{
		properties: `{name: d.$stack.test., type: SECONDARY, masters: ["127.0.0.1"]}`, cloud: `{type: SECONDARY, masters: ["127.0.0.1"]}`,
	}, {
		properties: `{name: d.$stack.test., type: SECONDARY, primaries: ["127.0.0.2:5353"]}`, cloud: `{masters: ["127.0.0.2:5353"]}`,
	}}},

	{name: "minimal", typ: "Designate::RecordSet", only: onLab, given: []fixture{dnsZone("e")}, path: "designate/zones/$zone/recordsets/$it", creates: "/recordsets", stages: []stage{{
		properties: `{zone: $zone, name: www, type: A, records: [10.0.0.1]}`, cloud: `{name: www.e.$stack.test., records: [10.0.0.1], ttl: null, status: ACTIVE}`,
	}}, replaced: `{zone: e.$stack.test., name: www.e.$stack.test., type: CNAME, records: [example.org.]}`},
	{name: "full", typ: "Designate::RecordSet", only: onLab, given: []fixture{dnsZone("f")}, path: "designate/zones/$zone/recordsets/$it", creates: "/recordsets", stages: []stage{{
		properties: `{zone: $zone, type: A, records: [10.0.0.1, 10.0.0.2], ttl: 60, description: x}`,
		cloud:      `{name: $stack-it.f.$stack.test., records: [10.0.0.1, 10.0.0.2], ttl: 60, description: x $marker}`, attributes: `{show: {description: x}}`,
	}, {
		properties: `{zone: $zone, type: A, records: [10.0.0.4, 10.0.0.2, 10.0.0.3]}`,
		cloud:      `{records: [10.0.0.2, 10.0.0.3, 10.0.0.4], ttl: null, description: $marker, status: ACTIVE}`,
	}}},
}
