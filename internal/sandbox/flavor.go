package sandbox

import (
	"slices"
	"strconv"
	"strings"
)

// allFlavors sorts by id, as Nova does.
func allFlavors(r *request) []object {
	all := slices.Concat(flavors, r.all(addedFlavors))
	slices.SortFunc(all, func(a, b object) int { return strings.Compare(a.id(), b.id()) })
	return all
}

func listFlavors(detailed bool) handler {
	return func(r *request) (reply, error) {
		query := r.http.URL.Query()
		least := map[string]int{}
		for parameter, key := range map[string]string{"minRam": "ram", "minDisk": "disk"} {
			var err error
			if least[key], err = strconv.Atoi(query.Get(parameter)); err != nil && query.Has(parameter) {
				return reply{}, badRequest("Invalid %s filter [%s]", parameter, query.Get(parameter))
			}
		}
		if query.Has("sort_key") || query.Has("sort_dir") {
			return reply{}, notSimulated("sorting")
		}
		largeEnough := func(f object) bool { return f.number("ram") >= least["ram"] && f.number("disk") >= least["disk"] }
		return r.novaList("flavors", allFlavors(r), largeEnough, func(flavor object) object {
			if detailed {
				return showFlavor(r, flavor)
			}
			return showFlavor(r, flavor).only("id", "name", "links", "description")
		})
	}
}

func withFlavor(h func(r *request, flavor object) (reply, error)) handler {
	return func(r *request) (reply, error) {
		flavor := lookup(allFlavors(r), "id", r.http.PathValue("id"))
		if flavor == nil {
			return reply{}, notFound("Flavor %s could not be found.", r.http.PathValue("id"))
		}
		return h(r, flavor)
	}
}

func getFlavor(r *request, flavor object) (reply, error) {
	return replyOK(object{"flavor": showFlavor(r, flavor)})
}

func getExtraSpecs(*request, object) (reply, error) { return replyOK(object{"extra_specs": object{}}) }

func showFlavor(r *request, flavor object) object {
	shown := flavor.with(object{
		"swap": "", "rxtx_factor": 1, "OS-FLV-EXT-DATA:ephemeral": 0, "OS-FLV-DISABLED:disabled": false,
		"os-flavor-access:is_public": true, "links": r.novaLinks("/flavors/" + flavor.id()),
	})
	if r.microversion >= 55 {
		shown["description"] = nil
	}
	if r.microversion >= 61 {
		shown["extra_specs"] = object{}
	}
	if r.microversion >= 75 {
		shown["swap"] = 0
	}
	return shown
}

// flavorByRef reads a flavorRef, which is an id or a URL that ends in one.
func flavorByRef(r *request, ref string) (object, error) {
	id := ref[strings.LastIndex(ref, "/")+1:]
	if flavor := lookup(allFlavors(r), "id", id); flavor != nil {
		return flavor, nil
	}
	return nil, badRequest("Flavor %s could not be found.", id)
}
