package sandbox

import (
	"errors"
	"net/http"
)

var (
	metadata  = dictionary(matching("metadata key", `[a-zA-Z0-9_:. -]{1,255}`), shortText)
	serverTag = matching("tag", `[^,/]{1,60}`)
)

func serverTagList(value any) (any, error) {
	if len(listOf(value)) > 50 {
		return nil, errors.New("a server may have 50 tags")
	}
	return list(serverTag)(value)
}

func serverTags(r *request) (taggable, error) {
	if r.microversion < 26 {
		return taggable{}, notFound("The resource could not be found.")
	}
	server, err := findServer(r)
	return taggable{
		tags:    server.texts("tags"),
		check:   serverTagList,
		readded: http.StatusNoContent,
		missing: func(tag string) error { return notFound("Instance %s has no tag '%s'", server.id(), tag) },
		save: func(tags []string) error {
			// Unlike metadata, tags may change during a task.
			idle := server.with(object{"task_state": nil})
			if err := checkState(idle, "update tags", "active", "stopped"); err != nil {
				return err
			}
			changeServer(r, server, object{"tags": tags})
			return nil
		},
	}, err
}

func checkMetadataQuota(items object) error {
	if len(items) > maxMetadataItems {
		return forbidden("Maximum number of metadata items exceeds %d", maxMetadataItems)
	}
	return nil
}

func readMetadata(r *request, key string) (object, error) {
	items, err := metadata(r.body[key])
	if err != nil {
		return nil, novaMisfit(misfit{problem: invalidValue, field: key, reason: err})
	}
	return objectOf(items), nil
}

func saveMetadata(r *request, server, items object) error {
	if err := checkState(server, "update metadata", "active", "stopped"); err != nil {
		return err
	}
	changeServer(r, server, object{"metadata": items})
	return checkMetadataQuota(items)
}

func getMetadata(_ *request, server object) (reply, error) { return replyOK(server.only("metadata")) }

// writeMetadata replaces all items on PUT, and merges on POST.
func writeMetadata(r *request, server object) (reply, error) {
	items, err := readMetadata(r, "metadata")
	if err != nil {
		return reply{}, err
	}
	if r.http.Method == http.MethodPost {
		items = server.child("metadata").with(items)
	}
	return reply{http.StatusOK, object{"metadata": items}}, saveMetadata(r, server, items)
}

func getMetadataItem(r *request, server object) (reply, error) {
	item := server.child("metadata").only(r.http.PathValue("key"))
	if len(item) == 0 {
		return reply{}, notFound("Metadata item was not found")
	}
	return replyOK(object{"meta": item})
}

func putMetadataItem(r *request, server object) (reply, error) {
	item, err := readMetadata(r, "meta")
	if err != nil {
		return reply{}, err
	}
	if len(item) != 1 || !item.has(r.http.PathValue("key")) {
		return reply{}, badRequest("Request body and URI mismatch")
	}
	return reply{http.StatusOK, object{"meta": item}}, saveMetadata(r, server, server.child("metadata").with(item))
}

func deleteMetadataItem(r *request, server object) (reply, error) {
	if _, err := getMetadataItem(r, server); err != nil {
		return reply{}, err
	}
	items := server.child("metadata")
	return reply{status: http.StatusNoContent}, saveMetadata(r, server, items.only(without(items.keys(), r.http.PathValue("key"))...))
}
