//go:build linux

package main

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// The floor builds the fleet with as few and as cheap requests as the template's order allows.
// It keeps no state, checks nothing in advance, and could not be resumed.

// These gave the best times on the lab, whose Neutron has two workers.
const (
	floorInFlight = 8
	floorJostled  = 2 // floating IPs at once: more make each other start over
	floorBulks    = 2
	floorPause    = 500 * time.Millisecond
)

// runFloor takes a step and a number of servers.
func runFloor(ctx context.Context, args []string) error {
	count, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	c, err := login(ctx, accountOfEnvironment())
	if err != nil {
		return err
	}
	if args[0] == create {
		return c.buildFleet(ctx, count)
	}
	return c.razeFleet(ctx)
}

// together runs the steps side by side.
func together(steps ...func() error) error {
	return each(len(steps), steps, func(step func() error) error { return step() })
}

func each[T any](atOnce int, items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// ground is the ids of what the servers need.
type ground struct{ public, network, subnet, router, firewall, flavor, image string }

func (c *client) layGround(ctx context.Context) (g ground, err error) {
	var routed sync.WaitGroup
	routed.Add(1)
	err = together(func() (err error) {
		defer routed.Done()
		if g.public, err = c.named(ctx, "network", "network", "ext-net"); err == nil {
			g.router, err = c.create(ctx, "network", "router", fields{"name": stackName, "external_gateway_info": fields{"network_id": g.public}})
		}
		return err
	}, func() (err error) {
		if g.network, err = c.create(ctx, "network", "network", fields{"name": stackName}); err != nil {
			return err
		}
		if g.subnet, err = c.create(ctx, "network", "subnet", fields{"name": stackName, "network_id": g.network, "ip_version": 4, "cidr": "10.20.0.0/20"}); err != nil {
			return err
		}
		routed.Wait()
		return c.call(ctx, http.MethodPut, "network", "/routers/"+g.router+"/add_router_interface", fields{"subnet_id": g.subnet})
	}, func() (err error) {
		if g.firewall, err = c.create(ctx, "network", "security_group", fields{"name": stackName}); err == nil {
			_, err = c.createAll(ctx, "security_group_rule",
				fields{"security_group_id": g.firewall, "direction": "ingress", "protocol": "tcp", "port_range_min": 22, "port_range_max": 22},
				fields{"security_group_id": g.firewall, "direction": "ingress", "protocol": "icmp"})
		}
		return err
	}, func() (err error) {
		if g.flavor, err = c.named(ctx, "compute", "flavor", "m1.tiny"); err == nil {
			g.image, err = c.named(ctx, "image", "image", "cirros")
		}
		return err
	})
	return g, err
}

func (c *client) makePorts(ctx context.Context, g ground, count int) (ports []object, err error) {
	port := fields{"name": stackName, "network_id": g.network, "security_groups": []string{g.firewall}, "fixed_ips": []fields{{"subnet_id": g.subnet}}}
	bulks := slices.Chunk(slices.Repeat([]fields{port}, count), (count+floorBulks-1)/floorBulks)
	var mu sync.Mutex
	err = each(floorBulks, slices.Collect(bulks), func(bulk []fields) error {
		made, err := c.createAll(ctx, "port", bulk...)
		mu.Lock()
		defer mu.Unlock()
		ports = append(ports, made...)
		return err
	})
	return ports, err
}

func (c *client) buildFleet(ctx context.Context, count int) error {
	g, err := c.layGround(ctx)
	if err != nil {
		return err
	}
	ports, err := c.makePorts(ctx, g, count)
	if err != nil {
		return err
	}
	address := func(port object) error {
		_, err := c.create(ctx, "network", "floatingip", fields{"floating_network_id": g.public, "port_id": port.ID})
		return err
	}
	boot := func(port object) error {
		_, err := c.create(ctx, "compute", "server", fields{
			"name": stackName, "flavorRef": g.flavor, "imageRef": g.image, "availability_zone": "nova", "networks": []fields{{"port": port.ID}},
		})
		return err
	}
	err = together(
		func() error { return each(floorJostled, ports, address) },
		func() error { return each(floorInFlight, ports, boot) })
	if err != nil {
		return err
	}
	return c.awaitNoServers(ctx, "status=BUILD")
}

// awaitNoServers reads the brief list, for which Nova does not have to ask Neutron.
func (c *client) awaitNoServers(ctx context.Context, query string) error {
	for {
		if servers, err := c.list(ctx, "compute", "server", query); err != nil || len(servers) == 0 {
			return err
		}
		time.Sleep(floorPause)
	}
}

// deleteAll deletes the objects of a kind that a query finds.
func (c *client) deleteAll(ctx context.Context, atOnce int, service, kind, query string) error {
	objects, err := c.list(ctx, service, kind, query)
	if err != nil {
		return err
	}
	return each(atOnce, objects, func(o object) error { return c.call(ctx, http.MethodDelete, service, pathOf(kind)+"/"+o.ID, nil) })
}

func (c *client) razeFleet(ctx context.Context) error {
	const ours = "fields=id&name=" + stackName
	err := together(func() error {
		return c.deleteAll(ctx, floorJostled, "network", "floatingip", "fields=id&project_id="+c.project)
	}, func() error {
		if err := c.deleteAll(ctx, floorInFlight, "compute", "server", ""); err != nil {
			return err
		}
		return c.awaitNoServers(ctx, "")
	})
	if err != nil {
		return err
	}
	if err := c.deleteAll(ctx, floorInFlight, "network", "port", ours); err != nil {
		return err
	}
	return together(
		func() error { return c.deleteAll(ctx, 1, "network", "security_group", ours) },
		func() error { return c.razeNetwork(ctx, ours) })
}

func (c *client) razeNetwork(ctx context.Context, ours string) error {
	var router, subnet string
	err := together(
		func() (err error) { router, err = c.named(ctx, "network", "router", stackName); return err },
		func() (err error) { subnet, err = c.named(ctx, "network", "subnet", stackName); return err })
	if err != nil {
		return err
	}
	if err := c.call(ctx, http.MethodPut, "network", "/routers/"+router+"/remove_router_interface", fields{"subnet_id": subnet}); err != nil {
		return err
	}
	return together(
		func() error { return c.call(ctx, http.MethodDelete, "network", "/routers/"+router, nil) },
		func() error { return c.deleteAll(ctx, 1, "network", "network", ours) }) // which takes its subnet along
}
