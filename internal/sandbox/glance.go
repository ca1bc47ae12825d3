package sandbox

import (
	"crypto/md5"
	"crypto/sha512"
	"fmt"
	"net/http"
	"strings"
)

func (c *Cloud) serveGlance() {
	s := &service{root: "/image", errorBody: func(f *fault) object {
		title := http.StatusText(f.status)
		return object{"code": fmt.Sprint(f.status, " ", title), "title": title, "message": f.message}
	}}
	versions := func(r *request) object {
		return object{"versions": []object{{"id": "v2.15", "status": "CURRENT", "links": []object{link("self", r.origin()+"/image/v2/")}}}}
	}
	c.handleDocument(s, "", http.StatusMultipleChoices, versions)
	c.handleDocument(s, "/versions", http.StatusOK, versions)
	c.handle(s, http.MethodGet, "/v2/images", listImages)
	c.handle(s, http.MethodGet, "/v2/images/{id}", func(r *request) (reply, error) {
		image := lookup(images, "id", r.http.PathValue("id"))
		if image == nil {
			return reply{}, notFound("No image found with ID %s", r.http.PathValue("id"))
		}
		return replyOK(image)
	})
	c.handle(s, http.MethodGet, "/v2/info/import", func(*request) (reply, error) {
		return replyOK(object{"import-methods": object{"description": "Import methods available.", "type": "array", "value": none}})
	})
	c.handleRest(s)
}

// newImage describes a kibibyte of zeros.
func newImage(name string) object {
	id, data := stableID("image "+name), make([]byte, 1024)
	return object{
		"id": id, "name": name, "status": "active", "visibility": "public", "owner": operator.projectID,
		"disk_format": "raw", "container_format": "bare", "size": len(data), "virtual_size": len(data),
		"checksum": fmt.Sprintf("%x", md5.Sum(data)), "os_hash_algo": "sha512", "os_hash_value": fmt.Sprintf("%x", sha512.Sum512(data)),
		"min_ram": 0, "min_disk": 0, "protected": false, "os_hidden": false, "tags": none, "stores": "file",
		"created_at": "2022-10-05T00:00:00Z", "updated_at": "2022-10-05T00:00:00Z",
		"self": "/v2/images/" + id, "file": "/v2/images/" + id + "/file", "schema": "/v2/schemas/image",
	}
}

func listImages(r *request) (reply, error) {
	query := r.http.URL.Query()
	found, known := afterMarker(images, query)
	if !known {
		return reply{}, badRequest("marker not found")
	}
	for name := range query {
		switch name {
		case "limit", "marker":
		case "sort", "sort_key", "sort_dir", "tag", "size_min", "size_max", "created_at", "updated_at", "member_status":
			return reply{}, notSimulated("the query parameter '" + name + "'")
		case "name":
			if operator, _, has := strings.Cut(query.Get(name), ":"); has && operator != "in" && operator != "eq" {
				return reply{}, badRequest("Unable to filter by unknown operator '%s'.", operator)
			}
			query.Set(name, strings.TrimPrefix(query.Get(name), "eq:"))
			fallthrough
		default:
			// Glance takes any other parameter for the name of a property.
			found = keep(found, func(image object) bool { return imageHas(image, name, query.Get(name)) })
		}
	}
	found, links, err := r.page(found, 25)
	if err != nil {
		return reply{}, err
	}
	body := object{"images": found, "first": "/v2/images", "schema": "/v2/schemas/images"}
	if len(links) > 0 {
		body["next"] = strings.TrimPrefix(links[0].text("href"), r.origin()+r.service.root)
	}
	return replyOK(body)
}

func imageHas(image object, property, wanted string) bool {
	if choices, several := strings.CutPrefix(wanted, "in:"); several {
		return overlap(image.texts(property), strings.Split(choices, ","))
	}
	return property == "visibility" && wanted == "all" || strings.EqualFold(image.text(property), wanted)
}
