package openstack

// Report is what a cloud offers. Its JSON fields are a promise.
type Report struct {
	Login            Login        `json:"login"`
	Services         []Service    `json:"services"`
	Zones            []Zone       `json:"zones"`
	ExternalNetworks []Network    `json:"external_networks"`
	Quotas           []Quota      `json:"quotas"`
	Limitations      []Limitation `json:"limitations"`
	Unread           []Unread     `json:"unread"`
}

// Login is who asks, and in what scope.
type Login struct {
	AuthURL   string   `json:"auth_url"`
	User      string   `json:"user"`
	UserID    string   `json:"user_id"`
	Roles     []string `json:"roles"`
	Project   string   `json:"project"`
	ProjectID string   `json:"project_id"`
	Region    string   `json:"region"`
	Interface string   `json:"interface"`
}

// Service is one of the services that anneal uses.
type Service struct {
	Name            string   `json:"name"`
	Type            string   `json:"type"`
	URL             string   `json:"url"`
	Source          string   `json:"source"` // "catalog", or the setting that overrides it
	VersionAdded    bool     `json:"version_added"`
	Answers         bool     `json:"answers"`
	Error           string   `json:"error,omitempty"`
	Versions        []string `json:"versions"`
	MinMicroversion string   `json:"min_microversion,omitempty"`
	MaxMicroversion string   `json:"max_microversion,omitempty"`
}

// Zone is a compute zone.
type Zone struct {
	Name      string `json:"name"`
	Available bool   `json:"available"`
}

// Network is an external network.
type Network struct {
	Name string `json:"name"`
	ID   string `json:"id"`
}

// Quota is one bound on the project. With no bound, it has no figures.
type Quota struct {
	Service string `json:"service"`
	Unit    string `json:"unit"`
	Limit   *int64 `json:"limit"`
	Used    *int64 `json:"used"`
	Left    *int64 `json:"left"`
}

// Limitation is a type, or one feature of it, that the cloud cannot serve.
type Limitation struct {
	Type    string `json:"type"`
	Feature string `json:"feature,omitempty"`
	Reason  string `json:"reason"`
}

// Unread is a question that the cloud did not answer.
type Unread struct {
	What  string `json:"what"`
	Error string `json:"error"`
}
