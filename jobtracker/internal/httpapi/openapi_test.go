package httpapi

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"
	"github.com/invopop/jsonschema"

	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/proto/api"
)

var update = flag.Bool("update", false, "write openapi.json anew from the routes and the types")

type object = map[string]any

func TestTheDescriptionMatchesRoutesAndTypes(t *testing.T) {
	var served []string
	for _, r := range routes {
		served = append(served, r.method+" "+r.path)
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(served)), slices.Sorted(maps.Keys(operations))); diff != "" {
		t.Fatalf("routes (-) and operations (+) differ:\n%s", diff)
	}
	content, err := json.MarshalIndent(newDescriber(t).document(), "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	derived := strings.ReplaceAll(string(content), "#/$defs/", "#/components/schemas/") + "\n"
	document, err := openapi3.NewLoader().LoadFromData([]byte(derived))
	if err == nil {
		err = document.Validate(t.Context())
	}
	if err == nil && *update {
		err = os.WriteFile("openapi.json", []byte(derived), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(description, derived); diff != "" && !*update {
		t.Errorf("openapi.json is out of date: run go test ./jobtracker/internal/httpapi -update\n%s", diff)
	}
}

// describer derives the description. The types' comments explain their fields.
type describer struct {
	reflector jsonschema.Reflector
	schemas   jsonschema.Definitions
}

func newDescriber(t *testing.T) *describer {
	d := &describer{schemas: jsonschema.Definitions{}, reflector: jsonschema.Reflector{Anonymous: true, Namer: typeName, Mapper: textSchema}}
	home, _ := filepath.Abs(".")
	t.Chdir("../../..")
	defer t.Chdir(home)
	for _, dir := range []string{"internal/proto/api", "internal/proto/job", "internal/base/mr", "taskscheduler/model"} {
		if err := d.reflector.AddGoComments("github.com/muster-mr/muster", dir); err != nil {
			t.Fatal(err)
		}
	}
	for name, comment := range d.reflector.CommentMap {
		d.reflector.CommentMap[name] = regexp.MustCompile(`^(\w+)Summary `).ReplaceAllString(comment, "$1 ")
	}
	// Answers may gain fields.
	d.reflector.AllowAdditionalProperties = true
	return d
}

// typeName returns a type's name in the description, where JobSummary is Job and Page[JobSummary] is JobPage.
func typeName(t reflect.Type) string {
	return regexp.MustCompile(`^(\w+)\[.*\.(\w+)\]$`).ReplaceAllString(strings.ReplaceAll(t.Name(), "Summary", ""), "$2$1")
}

// textSchema describes the types that JSON holds as text.
func textSchema(t reflect.Type) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	switch value := reflect.Zero(t).Interface().(type) {
	case mr.JobID, mr.TaskID, mr.AttemptID:
		schema.Pattern = "^" + strings.Replace(regexp.MustCompile("0+").ReplaceAllString(fmt.Sprint(value), "[0-9]+"), "_m_", "_[mrca]_", 1) + "$"
	case api.Role:
		for _, role := range api.Roles {
			schema.Enum = append(schema.Enum, role)
		}
	case fmt.Stringer:
		if t.Kind() != reflect.Uint8 {
			return nil
		}
		for next := reflect.New(t).Elem(); !strings.HasPrefix(fmt.Sprint(next), "UNKNOWN"); next.SetUint(next.Uint() + 1) {
			schema.Enum = append(schema.Enum, fmt.Sprint(next))
		}
	default:
		return nil
	}
	return schema
}

func (d *describer) content(body any) object {
	if kind, ok := body.(media); ok {
		return object{string(kind): object{}}
	}
	schema := d.reflector.Reflect(body)
	maps.Copy(d.schemas, schema.Definitions)
	schema.Version, schema.Definitions = "", nil
	return object{"application/json": object{"schema": schema}}
}

func (d *describer) document() object {
	paths := map[string]object{}
	for _, r := range routes {
		if paths[r.path] == nil {
			paths[r.path] = object{}
		}
		paths[r.path][strings.ToLower(r.method)] = d.operation(r, operations[r.method+" "+r.path])
	}
	refusal := object{"description": "Any answer but a success.", "content": d.content(api.Error{})}
	d.schemas["Submission"].Required = []string{"entry", "nonce"}
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": "Muster", "version": "1", "description": "The API of a Muster cluster's JobTracker."},
		"servers":  []object{{"url": api.Prefix}},
		"security": []object{{"token": []string{}}},
		"paths":    paths,
		"components": object{
			"schemas": d.schemas, "responses": object{"Error": refusal},
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer", "description": "What `muster token create` prints."}},
		},
	}
}

func (d *describer) operation(r route, op operation) object {
	status, success := "200", object{"description": "Done."}
	if op.out == upgrade {
		status = "101"
	} else if op.out != nil {
		success["content"] = d.content(op.out)
	}
	described := object{
		"operationId": op.id, "summary": op.summary, "description": describeAccess(r.access), "tags": strings.Split(r.path, "/")[1:2],
		"responses": object{status: success, "default": object{"$ref": "#/components/responses/Error"}},
	}
	if op.in != nil {
		described["requestBody"] = object{"required": true, "content": d.content(op.in)}
	}
	var listed []object
	list := func(key, in string) {
		name, p := key[strings.LastIndex(key, ".")+1:], parameters[key]
		listed = append(listed, object{"name": name, "in": in, "required": in == "path", "description": p.description, "schema": p.schema})
		described["parameters"] = listed
	}
	for _, variable := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(r.path, -1) {
		list(variable[1], "path")
	}
	for _, key := range op.query {
		list(key, "query")
	}
	return described
}

func describeAccess(rule access) string {
	if rule.owned {
		return "For the job's owner alone."
	}
	if rule.managed {
		return "For the job's owner, its queue's administrators and admins."
	}
	roles := []string{string(api.RoleAdmin)}
	for _, role := range rule.roles {
		if role != api.RoleAdmin {
			roles = append(roles, string(role))
		}
	}
	return "Roles: " + strings.Join(roles, ", ") + "."
}
