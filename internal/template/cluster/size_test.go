package cluster

import (
	"fmt"
	"testing"

	"anneal/internal/template"
)

func TestTheSmallestFittingFlavorIsChosen(t *testing.T) {
	flavors := []template.Flavor{
		{Name: "large", Cores: 4, MemoryMiB: 8192, DiskGiB: 80},
		{Name: "gpu", Cores: 8, MemoryMiB: 2048, DiskGiB: 80, Special: true},
		{Name: "diskless", Cores: 1, MemoryMiB: 1024},
		{Name: "arm", Cores: 2, MemoryMiB: 3072, DiskGiB: 40, Architectures: []string{"arm64"}},
		{Name: "medium", Cores: 2, MemoryMiB: 4096, DiskGiB: 40},
		{Name: "small", Cores: 1, MemoryMiB: 2048, DiskGiB: 20},
		{Name: "tiny", Cores: 1, MemoryMiB: 512, DiskGiB: 1},
	}
	for i := range flavors {
		flavors[i].ID = fmt.Sprint(i)
	}
	for _, c := range []struct {
		inherited, own string
		image          template.Image
		want           string
	}{
		{want: "small"}, // with nothing asked, at least 1 GiB
		{own: "mem=512M", want: "tiny"},
		{own: "mem=2.5G", want: "arm"},
		{own: "mem=2.5G", image: template.Image{Architecture: "amd64"}, want: "medium"},
		{own: "mem=512M", image: template.Image{MinDiskGiB: 3}, want: "small"},
		{own: "mem=512M", image: template.Image{MinMemoryMiB: 5000}, want: "large"},
		{own: "cpu-cores=3", want: "large"},
		{own: "root-disk=41G", want: "large"},
		{own: "root-disk=1T root-disk-source=volume", want: "diskless"},
		{inherited: "mem=8G", own: "cores=1", want: "large"},
		{inherited: "mem=8G", own: "mem=", want: "small"},
		{inherited: "mem=8G", own: "instance-type=gpu", want: "gpu"},
		{inherited: "instance-type=gpu", own: "mem=4G", want: "medium"},
		{own: "cores=8", want: "the largest is large, but it has 4 cores"},
		{own: "instance-type=smal", want: `did you mean "small"?`},
		{own: "instance-type=diskless", want: "it needs root-disk-source=volume"},
	} {
		p := mustRead(t, fmt.Sprintf("%sconstraints: %q\npools: {web: {constraints: %q}}", onCloud, c.inherited+" arch=", c.own+" zones=")).pools[0]
		flavor, err := sizing{p, p.needs.rootSource != volumeDisk}.smallest(flavors, c.image)
		if err != nil {
			expectWords(t, c.own, template.Diagnose(mustRead(t, onCloud+onePool).pos(), err).String(), " "+c.want)
		} else if flavor.Name != c.want {
			t.Errorf("%+v: got %s", c, flavor.Name)
		}
	}
}

func TestSizesAreInPowersOf1024(t *testing.T) {
	for text, want := range map[string]int64{"512": 512, "512M": 512, "2G": 2048, "2g": 2048, "2GB": 2048, "2GiB": 2048, "1.5G": 1536, "1T": 1 << 20, "0": 0} {
		if got, err := parseMiB(text); got != want || err != nil {
			t.Errorf("%s is %d MiB, %v", text, got, err)
		}
	}
}
