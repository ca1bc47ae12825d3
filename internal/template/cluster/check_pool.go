package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"anneal/internal/inventory"
)

// mostVolumes is the number of devices from /dev/sdf to /dev/sdp.
const mostVolumes = 11

func (f *file) checkPools() {
	if f.SSH.Bastion {
		if len(f.poolsWith(inventory.Bastion)) > 0 || f.pool(inventory.Bastion) != nil {
			f.fail([]string{"ssh", "bastion"}, "keep one", "ssh.bastion asks for a bastion, and a pool is one already")
		}
		f.pools = append(f.pools, &pool{
			name: inventory.Bastion, path: []string{"ssh", "bastion"}, Roles: []string{inventory.Bastion},
			Constraints: "cores= mem= instance-type= instance-role= allocate-public-ip=true",
		})
	}
	inherited := f.terms(f.Constraints, []string{"constraints"})
	shared := f.readCloudInit([]string{"cloud_init"}, "10-cluster")
	borrowers := map[string]string{f.API.PublicAddress: "api.public_address"}
	for _, p := range f.pools {
		if !label.MatchString(p.name) {
			f.fail(p.path, labelHint, "%q cannot name a pool, as it becomes part of host names", p.name)
		}
		p.Roles = distinct(p.Roles)
		f.checkNeeds(p, inherited)
		f.checkVolumes(p)
		f.checkBorrowed(p, borrowers)
		for i, text := range p.Expose {
			exposed, err := parsePorts(text)
			f.blame(p.at("expose", strconv.Itoa(i)), err)
			p.exposed = append(p.exposed, exposed)
		}
		p.cloudConfig = f.withUser(merge(shared, f.readCloudInit(p.at("cloud_init"), "20-pool")))
		f.checkUserDataSize(p)
	}
}

func (f *file) terms(text string, path []string) terms {
	parsed, mistakes := parseTerms(text)
	for _, err := range mistakes {
		f.blame(path, err)
	}
	return parsed
}

// origin returns the path of a pool's own key, or else of the file's that it inherits.
func (f *file) origin(p *pool, key string) []string {
	if f.node(p.at(key)...) == nil && f.node(key) != nil {
		return []string{key}
	}
	return p.at(key)
}

func (f *file) checkNeeds(p *pool, inherited terms) {
	own, at := f.terms(p.Constraints, p.at("constraints")), f.origin(p, "constraints")
	p.needs = own.over(inherited)
	if own["image-id"] != "" && p.Image != "" {
		f.fail(at, "keep one", "pool %s has both an image and an image-id", p.name)
	}
	if p.Image = cmp.Or(p.Image, p.needs.imageID, f.Image); p.Image == "" {
		hint := "give `image:` here, or at the top for all pools"
		if f.node("pools", p.name) == nil {
			hint = "ssh.bastion uses the `image:` at the top; give one there"
		}
		f.fail(p.path, hint, "pool %s has no image", p.name)
	}
	switch needs := p.needs; {
	case f.Cloud == AWS && needs.rootSource == localDisk:
		f.fail(at, "remove it", "root-disk-source=local is for OpenStack; on AWS a root disk is always a volume")
	case f.Cloud == OpenStack && needs.instanceRole != "":
		f.fail(at, "remove it", "instance-role is for AWS")
	case f.Cloud == OpenStack && needs.rootSource == volumeDisk && needs.rootGiB == 0:
		f.fail(at, "add one, such as root-disk=40G", "root-disk-source=volume needs the volume's size")
	}
}

func (f *file) checkVolumes(p *pool) {
	if len(p.volumes) > mostVolumes {
		f.fail(p.at("volumes"), "", "a machine can have %d data volumes at most", mostVolumes)
	}
	for i := range p.volumes {
		v := &p.volumes[i]
		at := p.at("volumes", v.name)
		if !label.MatchString(v.name) {
			f.fail(at, labelHint, "%q cannot name a volume", v.name)
		}
		mib, err := parseMiB(v.Size)
		if _, bare := strconv.ParseFloat(v.Size, 64); bare == nil {
			err = mistake(fmt.Sprintf("write %sG if that is meant", v.Size), "the size has no unit")
		} else if err == nil && mib == 0 {
			err = mistake("", "a volume cannot be empty")
		}
		f.blame(at, err)
		v.gib = wholeGiB(mib)
	}
}

func (f *file) checkBorrowed(p *pool, borrowers map[string]string) {
	for _, number := range slices.Sorted(maps.Keys(p.PublicAddresses)) {
		address, at := p.PublicAddresses[number], p.at("public_addresses", number)
		if n, err := strconv.Atoi(number); err != nil || n < 0 || strconv.Itoa(n) != number {
			f.fail(at, "write 0: ADDRESS for the pool's first machine", "%q is not the number of a machine", number)
		}
		if other := borrowers[address]; other != "" {
			f.fail(at, "an address leads to one place", "%s is borrowed by %s too", address, other)
		}
		borrowers[address] = dotted(at)
	}
}

func (p *pool) mayBePublic() bool { return p.needs.publicIP || len(p.PublicAddresses) > 0 }
