package sandbox

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

const (
	newestCinderMicroversion = 70
	defaultVolumeType        = "__DEFAULT__"
	volumeZone               = "nova"
)

var volumeTypes = []object{{
	"id": stableID("volume type"), "name": defaultVolumeType, "description": "Default Volume Type",
	"is_public": true, "os-volume-type-access:is_public": true, "extra_specs": object{},
}}

func (c *Cloud) serveCinder() {
	s := &service{root: "/volume", errorBody: novaError}
	versions := func(r *request) object {
		return object{"versions": []object{{
			"id": "v3.0", "status": "CURRENT", "version": fmt.Sprint("3.", newestCinderMicroversion), "min_version": "3.0",
			"updated": "2022-08-31T00:00:00Z", "links": []object{link("self", r.origin()+"/volume/v3/")},
		}}}
	}
	c.handleDocument(s, "", http.StatusMultipleChoices, versions)
	c.handleDocument(s, "/v3", http.StatusOK, versions)
	c.handleRest(s)
	for _, a := range accounts {
		c.serveCinderFor(a)
	}
}

func (c *Cloud) serveCinderFor(owner *account) {
	s := &service{root: "/volume/v3/" + owner.projectID, errorBody: novaError, misfit: novaMisfit}
	s.admit = func(r *request) error {
		if owner != r.account {
			return badRequest("Malformed request url")
		}
		asked, ours := strings.CutPrefix(r.http.Header.Get("OpenStack-API-Version"), "volume ")
		if !ours {
			asked = "3.0"
		}
		agreed, err := r.agreeOn(asked, "3", 0, newestCinderMicroversion)
		if err == nil {
			r.header.Set("OpenStack-API-Version", "volume "+agreed)
		}
		return err
	}
	for route, h := range map[string]handler{
		"GET /types":                          listVolumeTypes,
		"GET /types/{id}":                     getVolumeType,
		"GET /limits":                         getVolumeLimits,
		"GET /volumes":                        listVolumes(false),
		"GET /volumes/detail":                 listVolumes(true),
		"POST /volumes":                       createVolume,
		"GET /volumes/{id}":                   withVolume(getVolume),
		"PUT /volumes/{id}":                   withVolume(updateVolume),
		"DELETE /volumes/{id}":                withVolume(deleteVolume),
		"POST /volumes/{id}/action":           withVolume(actOnVolume),
		"PUT /volumes/{id}/metadata":          withVolume(writeVolumeMetadata),
		"POST /volumes/{id}/metadata":         withVolume(writeVolumeMetadata),
		"DELETE /volumes/{id}/metadata/{key}": withVolume(deleteVolumeMetadataItem),
	} {
		method, path, _ := strings.Cut(route, " ")
		c.handle(s, method, path, h)
	}
}

func listVolumeTypes(*request) (reply, error) { return replyOK(object{"volume_types": volumeTypes}) }

func getVolumeType(r *request) (reply, error) {
	id := r.http.PathValue("id")
	found := lookup(volumeTypes, "id", id)
	if id == "default" {
		found = lookup(volumeTypes, "name", defaultVolumeType)
	}
	if found == nil {
		return reply{}, notFound("Volume type %s could not be found.", id)
	}
	return replyOK(object{"volume_type": found})
}

// volumeTypeName reads a name, an id, or "" for the default.
func volumeTypeName(reference string) (string, error) {
	for _, key := range []string{"id", "name"} {
		if found := lookup(volumeTypes, key, cmp.Or(reference, defaultVolumeType)); found != nil {
			return found.text("name"), nil
		}
	}
	return "", notFound("Volume type with name %s could not be found.", reference)
}

func usedGigabytes(r *request) (total int) {
	for _, volume := range r.where(volumes, "project_id", r.account.projectID) {
		total += volume.number("size")
	}
	return total
}

// checkVolumeQuota refuses so many more volumes and gigabytes. Cinder words that as a rate limit with no wait.
func checkVolumeQuota(r *request, count, size int) error {
	var message string
	switch used := usedGigabytes(r); {
	case r.account.exceeds("gigabytes", used+size):
		message = fmt.Sprintf("VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds allowed gigabytes quota. "+
			"Requested %dG, quota is %dG and %dG has been consumed.", size, r.account.quota("gigabytes"), used)
	case r.account.exceeds(string(volumes), r.used(volumes)+count):
		message = fmt.Sprintf("VolumeLimitExceeded: Maximum number of volumes allowed (%d) exceeded for quota 'volumes'.", r.account.quota(string(volumes)))
	default:
		return nil
	}
	if r.header != nil {
		r.header.Set("Retry-After", "0")
	}
	return refuse(http.StatusRequestEntityTooLarge, "", "%s", message)
}

func getVolumeLimits(r *request) (reply, error) {
	return replyOK(object{"limits": object{"rate": none, "absolute": object{
		"maxTotalVolumes": r.account.quota(string(volumes)), "totalVolumesUsed": r.used(volumes),
		"maxTotalVolumeGigabytes": r.account.quota("gigabytes"), "totalGigabytesUsed": usedGigabytes(r),
		"maxTotalSnapshots": -1, "totalSnapshotsUsed": 0,
		"maxTotalBackups": -1, "totalBackupsUsed": 0,
		"maxTotalBackupGigabytes": -1, "totalBackupGigabytesUsed": 0,
	}}})
}
