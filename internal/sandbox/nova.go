package sandbox

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

const (
	newestMicroversion = 93
	novaPageSize       = 1000
	novaTime           = "2006-01-02T15:04:05.000000"
)

var microversionFormat = regexp.MustCompile(`^([1-9]\d*)\.(0|[1-9]\d*)$`)

func (c *Cloud) serveNova() {
	s := &service{root: "/compute", errorBody: novaError}
	c.handleDocument(s, "", http.StatusOK, func(r *request) object {
		return object{"versions": []object{novaVersion(r, "v2"), novaVersion(r, "v2.1")}}
	})
	c.handleRest(s)
	for _, version := range []string{"v2", "v2.1"} {
		c.handleDocument(s, "/"+version, http.StatusOK, func(r *request) object {
			return object{"version": novaVersion(r, version)}
		})
		c.serveNovaAt(version, nil)
		for _, a := range accounts {
			c.serveNovaAt(version, a)
		}
	}
}

// serveNovaAt serves the API under a version, and under owner's project id if there is an owner.
func (c *Cloud) serveNovaAt(version string, owner *account) {
	legacy := version == "v2"
	s := &service{root: "/compute/" + version, errorBody: novaError, misfit: novaMisfit, dropsUnknown: legacy}
	if owner != nil {
		s.root += "/" + owner.projectID
	}
	s.admit = func(r *request) error {
		r.header.Set("X-Compute-Request-Id", r.header.Get("X-Openstack-Request-Id"))
		if owner != nil && owner != r.account {
			return badRequest("Malformed request URL: URL's project_id '%s' doesn't match Context's project_id '%s'", owner.projectID, r.account.projectID)
		}
		if r.microversion = 1; legacy {
			return nil
		}
		return negotiate(r)
	}
	for route, h := range map[string]handler{
		"GET /flavors":                             listFlavors(false),
		"GET /flavors/detail":                      listFlavors(true),
		"POST /flavors":                            createFlavor,
		"DELETE /flavors/{id}":                     withFlavor(deleteFlavor),
		"GET /flavors/{id}":                        withFlavor(getFlavor),
		"GET /flavors/{id}/os-extra_specs":         withFlavor(getExtraSpecs),
		"GET /os-availability-zone":                listZones,
		"GET /os-availability-zone/detail":         refuseZoneDetails,
		"GET /limits":                              getLimits,
		"GET /os-quota-sets/{project}":             getQuotaSet(false),
		"GET /os-quota-sets/{project}/detail":      getQuotaSet(true),
		"GET /os-keypairs":                         listKeypairs,
		"POST /os-keypairs":                        importKeypair,
		"GET /os-keypairs/{name}":                  getKeypair,
		"DELETE /os-keypairs/{name}":               deleteKeypair,
		"GET /os-server-groups":                    listServerGroups,
		"POST /os-server-groups":                   createServerGroup,
		"GET /os-server-groups/{id}":               withServerGroup(getServerGroup),
		"DELETE /os-server-groups/{id}":            withServerGroup(deleteServerGroup),
		"GET /servers":                             listServers(false),
		"GET /servers/detail":                      listServers(true),
		"POST /servers":                            createServer,
		"GET /servers/{id}":                        getServer,
		"PUT /servers/{id}":                        withServer(updateServer),
		"DELETE /servers/{id}":                     withServer(deleteServer),
		"POST /servers/{id}/action":                withServer(actOnServer),
		"POST /servers/{id}/remote-consoles":       withServer(refuseConsole),
		"GET /servers/{id}/metadata":               withServer(getMetadata),
		"PUT /servers/{id}/metadata":               withServer(writeMetadata),
		"POST /servers/{id}/metadata":              withServer(writeMetadata),
		"GET /servers/{id}/metadata/{key}":         withServer(getMetadataItem),
		"PUT /servers/{id}/metadata/{key}":         withServer(putMetadataItem),
		"DELETE /servers/{id}/metadata/{key}":      withServer(deleteMetadataItem),
		"GET /servers/{id}/os-interface":           withServer(listInterfaces),
		"POST /servers/{id}/os-interface":          withServer(attachInterface),
		"GET /servers/{id}/os-interface/{port}":    withServer(getInterface),
		"DELETE /servers/{id}/os-interface/{port}": withServer(detachInterface),

		"GET /servers/{id}/os-volume_attachments":             withServer(listVolumeAttachments),
		"POST /servers/{id}/os-volume_attachments":            withServer(attachVolume),
		"GET /servers/{id}/os-volume_attachments/{volume}":    withMapping(getVolumeAttachment),
		"PUT /servers/{id}/os-volume_attachments/{volume}":    withMapping(updateVolumeAttachment),
		"DELETE /servers/{id}/os-volume_attachments/{volume}": withMapping(detachVolume),
	} {
		method, path, _ := strings.Cut(route, " ")
		c.handle(s, method, path, h)
	}
	c.handleTags(s, "/servers/{id}", serverTags)
}

func novaVersion(r *request, path string) object {
	version := object{
		"id": "v2.0", "status": "SUPPORTED", "version": "", "min_version": "", "updated": "2011-01-21T11:33:21Z",
		"links": []object{link("self", r.origin()+"/compute/"+path+"/")},
	}
	if path == "v2" {
		return version
	}
	return version.with(object{
		"id": "v2.1", "status": "CURRENT", "version": fmt.Sprint("2.", newestMicroversion), "min_version": "2.1", "updated": "2013-07-23T11:33:21Z",
	})
}

// negotiate reads the microversion that a request asks for, and confirms it in the reply.
func negotiate(r *request) error {
	asked := cmp.Or(r.http.Header.Get("X-OpenStack-Nova-API-Version"), "2.1")
	if version, ours := strings.CutPrefix(r.http.Header.Get("OpenStack-API-Version"), "compute "); ours {
		asked = version
	}
	asked, err := r.agreeOn(asked, "2", 1, newestMicroversion)
	if err != nil {
		return err
	}
	r.header.Set("OpenStack-API-Version", "compute "+asked)
	r.header.Set("X-OpenStack-Nova-API-Version", asked)
	r.header.Set("Vary", "OpenStack-API-Version, X-OpenStack-Nova-API-Version")
	return nil
}

// agreeOn sets the request's microversion, and returns it in full.
func (r *request) agreeOn(asked, major string, oldest, newest int) (string, error) {
	if asked == "latest" {
		asked = fmt.Sprint(major, ".", newest)
	}
	parts := microversionFormat.FindStringSubmatch(asked)
	if parts == nil {
		return "", badRequest("API Version String %s is of invalid format. Must be of format MajorNum.MinorNum.", asked)
	}
	minor, err := strconv.Atoi(parts[2])
	if err != nil || parts[1] != major || minor < oldest || minor > newest {
		return "", refuse(http.StatusNotAcceptable, "", "Version %s is not supported by the API. Minimum is %s.%d and maximum is %[2]s.%[4]d.", asked, major, oldest, newest)
	}
	r.microversion = minor
	return asked, nil
}

func novaError(f *fault) object {
	name := map[int]string{
		http.StatusBadRequest:            "badRequest",
		http.StatusForbidden:             "forbidden",
		http.StatusNotFound:              "itemNotFound",
		http.StatusConflict:              "conflictingRequest",
		http.StatusRequestEntityTooLarge: "overLimit",
	}[f.status]
	return object{cmp.Or(name, "computeFault"): object{"code": f.status, "message": f.message}}
}

// novaMisfit leaves out the value that Nova quotes, which may hold boot data or a password.
func novaMisfit(m misfit) error {
	if m.problem == invalidValue {
		return badRequest("Invalid input for field/attribute %s. %v", m.field, m.reason)
	}
	return badRequest("Invalid input for field/attribute %s. %v", m.parent, m)
}

func (r *request) bookmark(path string) object { return link("bookmark", r.origin()+"/compute"+path) }

func (r *request) novaLinks(path string) []object {
	return []object{link("self", r.origin()+r.service.root+path), r.bookmark(path)}
}

// novaList pages objects that pass a test, and shows each.
func (r *request) novaList(name string, objects []object, wanted func(object) bool, show func(object) object) (reply, error) {
	query := r.http.URL.Query()
	objects, found := afterMarker(objects, query)
	if !found {
		return reply{}, badRequest("marker [%s] not found", query.Get("marker"))
	}
	objects, links, err := r.page(keep(objects, wanted), novaPageSize)
	body := object{name: each(objects, show)}
	if len(links) > 0 {
		body[name+"_links"] = links
	}
	return reply{http.StatusOK, body}, err
}

func listZones(*request) (reply, error) {
	return replyOK(object{"availabilityZoneInfo": each(zones, func(zone string) object {
		return object{"zoneName": zone, "zoneState": object{"available": true}, "hosts": nil}
	})})
}

func refuseZoneDetails(*request) (reply, error) {
	return reply{}, novaPolicy("os-availability-zone:detail")
}

func novaPolicy(rule string) error {
	return forbidden("Policy doesn't allow os_compute_api:%s to be performed.", rule)
}
