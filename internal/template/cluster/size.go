package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

const (
	defaultArch      = "amd64"
	defaultMemoryMiB = 1024
)

// sizing chooses a machine's image and flavor.
type sizing struct {
	*pool
	localRoot bool // the root disk comes with the flavor
}

// declare adds the choices "image" and "flavor" to a machine.
func (z sizing) declare(machine *stack, imageAt, flavorAt source.Pos) {
	askedImage := value.String(strings.TrimSpace(z.Image + " " + describe("arch=%s", z.needs.arch)))
	machine.choice(imageAt, "image", askedImage, func(s scope) any {
		return z.settled(s, "image", askedImage, func(image value.Value) bool {
			found, _ := ask[template.Image](s, template.Images, image.Get("id").Str())
			return len(found) > 0
		}, z.chooseImage)
	})
	askedFlavor := value.String(z.request())
	machine.choice(flavorAt, "flavor", askedFlavor, func(s scope) any {
		chosen := s.chosen("image")
		if chosen.IsUnknown() {
			return chosen
		}
		image := decoded[template.Image](chosen)
		flavor := z.settled(s, "flavor", askedFlavor, func(flavor value.Value) bool {
			flavors, _ := ask[template.Flavor](s, template.Flavors, "")
			return slices.ContainsFunc(flavors, func(f template.Flavor) bool { return f.ID == flavor.Get("id").Str() })
		}, func(s scope) value.Value { return z.chooseFlavor(s, image) })
		if !flavor.IsUnknown() && z.unfit(decoded[template.Flavor](flavor), image) != "" {
			flavor = z.chooseFlavor(s, image) // a new image needs more
		}
		if z.localRoot && !flavor.IsUnknown() {
			z.warnOfSmallerDisk(s, decoded[template.Flavor](flavor), image)
		}
		return flavor
	})
}

// warnOfSmallerDisk tells of a resize that Nova takes on, and that its hypervisor then refuses.
func (z sizing) warnOfSmallerDisk(s scope, next template.Flavor, image template.Image) {
	server := value.List(s.stored(z.within(s, "server"))...).Index(0)
	if server.Get("image").Str() != image.ID || server.Get("flavor").Str() == next.ID {
		return // it is new, is replaced, or stays as it is
	}
	flavors, _ := ask[template.Flavor](s, template.Flavors, "")
	if now := first(flavors, func(f template.Flavor) bool { return f.ID == server.Get("flavor").Str() }); now.DiskGiB > next.DiskGiB {
		s.Report(source.Warnf(s.pos, "pool %s would go from %s to %s, and most clouds refuse a resize to a smaller disk", z.name, now.Name, next.Name).
			WithHint(fmt.Sprintf("add root-disk=%dG to keep the disk's size, or build the smaller machines as a new pool", now.DiskGiB)))
	}
}

// settled returns what a machine that exists was given. A new one gets what the
// pool's others have, if the cloud still offers that, so that the pool stays alike.
func (z sizing) settled(s scope, choice string, asked value.Value, offered func(value.Value) bool, fresh func(scope) value.Value) value.Value {
	own := s.earlier(z.within(s, choice), asked)
	if len(own) > 0 && len(s.stored(z.within(s, "server"))) > 0 {
		return own[0]
	}
	earlier := slices.Concat(own, s.earlier(z.name+"/*/"+choice, asked))
	if i := slices.IndexFunc(earlier, offered); i >= 0 {
		return earlier[i]
	}
	return fresh(s)
}

func describe[T comparable](format string, v T) string {
	if v == *new(T) {
		return ""
	}
	return fmt.Sprintf(format, v)
}

// request spells the constraints that bear on the flavor. It is stored, so its form is fixed.
func (z sizing) request() string {
	parts := []string{describe("instance-type=%s", z.needs.instanceType), describe("cores=%d", z.needs.cores)}
	if mib := z.needs.memoryMiB; mib%1024 == 0 {
		parts = append(parts, describe("mem=%dG", mib/1024))
	} else {
		parts = append(parts, describe("mem=%dM", mib))
	}
	if z.localRoot {
		parts = append(parts, describe("root-disk=%dG", z.needs.rootGiB))
	}
	return cmp.Or(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " "), "any")
}

// brief returns a fact without its empty fields, for a plan to show.
func brief(fact any) value.Value {
	return value.Map(slices.DeleteFunc(value.Encode(fact).Entries(), func(e value.Entry) bool { return e.Value.IsZero() })...)
}

func (z sizing) chooseImage(s scope) value.Value {
	named, known := ask[template.Image](s, template.Images, z.Image)
	if !known {
		return value.Unknown()
	}
	images, arch := named, cmp.Or(z.needs.arch, defaultArch)
	if z.needs.arch != "" || len(named) > 1 {
		images = matching(named, func(image template.Image) bool { return cmp.Or(image.Architecture, arch) == arch })
	}
	switch {
	case len(named) == 0:
		return s.fail("give an image's name or id; on AWS also OWNER/NAME-PATTERN or ssm:/PARAMETER", "the cloud has no image %q that can boot", z.Image)
	case len(images) == 0:
		return s.fail("change the image, or the constraint arch", "image %q is for %s, not %s", z.Image, named[0].Architecture, arch)
	case len(images) > 1:
		return s.fail("give one of these ids: "+listed(images, func(image template.Image) string { return image.ID }),
			"%d images are named %q", len(images), z.Image)
	default:
		return brief(images[0])
	}
}

// unfit says why a flavor cannot serve, or gives "".
func (z sizing) unfit(flavor template.Flavor, image template.Image) string {
	memory, disk := max(z.needs.memoryMiB, image.MinMemoryMiB), max(z.needs.rootGiB, image.MinDiskGiB)
	switch {
	case flavor.Cores < z.needs.cores:
		return fmt.Sprintf("it has %d cores", flavor.Cores)
	case flavor.MemoryMiB < memory:
		return fmt.Sprintf("it has %d MiB of memory, and %d are needed", flavor.MemoryMiB, memory)
	case z.localRoot && flavor.DiskGiB == 0: // Nova lets only administrators boot these with no volume
		return "it has no disk of its own, so it needs root-disk-source=volume"
	case z.localRoot && flavor.DiskGiB < disk:
		return fmt.Sprintf("it has a disk of %d GiB, and %d are needed", flavor.DiskGiB, disk)
	case image.Architecture != "" && len(flavor.Architectures) > 0 && !slices.Contains(flavor.Architectures, image.Architecture):
		return "it cannot run an image for " + image.Architecture
	default:
		return ""
	}
}

func bySize(a, b template.Flavor) int {
	return cmp.Or(cmp.Compare(a.MemoryMiB, b.MemoryMiB), cmp.Compare(a.Cores, b.Cores), cmp.Compare(a.DiskGiB, b.DiskGiB))
}

func (z sizing) chooseFlavor(s scope, image template.Image) value.Value {
	flavors, known := ask[template.Flavor](s, template.Flavors, "")
	if !known {
		return value.Unknown()
	}
	flavor, err := z.smallest(flavors, image)
	return s.must(brief(flavor), err)
}

func (z sizing) smallest(flavors []template.Flavor, image template.Image) (none template.Flavor, err error) {
	if z.needs.instanceType != "" {
		return z.named(flavors, image)
	}
	ordinary := matching(flavors, func(f template.Flavor) bool { return !f.Special })
	fitting := matching(ordinary, func(f template.Flavor) bool { return z.unfit(f, image) == "" })
	switch {
	case len(ordinary) == 0:
		return none, mistake("name one with instance-type", "the cloud has no ordinary flavor")
	case len(fitting) == 0:
		largest := slices.MaxFunc(ordinary, bySize)
		return none, mistake(fmt.Sprintf("the largest is %s, but %s", largest.Name, z.unfit(largest, image)),
			"no flavor fits pool %s, which asks for: %s", z.name, z.request())
	case z.needs.memoryMiB == 0:
		enough := min(defaultMemoryMiB, slices.MaxFunc(fitting, bySize).MemoryMiB)
		fitting = matching(fitting, func(f template.Flavor) bool { return f.MemoryMiB >= enough })
	}
	return slices.MinFunc(fitting, bySize), nil
}

func (z sizing) named(flavors []template.Flavor, image template.Image) (template.Flavor, error) {
	name := z.needs.instanceType
	flavor := first(flavors, func(f template.Flavor) bool { return f.Name == name || f.ID == name })
	if flavor.ID == "" {
		return flavor, mistake(source.Suggest(name, namesOf(flavors, func(f template.Flavor) string { return f.Name })), "the cloud has no flavor %q", name)
	}
	if why := z.unfit(flavor, image); why != "" {
		return flavor, mistake("", "flavor %s cannot serve pool %s: %s", name, z.name, why)
	}
	return flavor, nil
}

// rootGiB is the size of a root volume: what the file asks for, or more if the image needs it.
func (p *pool) rootGiB(s scope) value.Value {
	return derived(s.chosen("image"), func(image value.Value) any { return max(p.needs.rootGiB, image.Get("min_disk_gib").Int()) })
}
