package conf

import "strings"

// MaskedValue stands in for a secret wherever one would be shown.
const MaskedValue = "******"

// LooksSecret reports whether a name suggests that its value is a credential.
func LooksSecret(name string) bool {
	if d := byName[name]; d != nil && d.Type != text.name {
		return false // a number or a choice, such as muster.s3.credentials
	}
	// The final dot lets an ending match the last word, so that "auth.token" counts and "tokenizer" does not.
	dotted := strings.NewReplacer("_", ".", "-", ".").Replace(strings.ToLower(name)) + "."
	for _, mark := range []string{
		"secret", "password", "passwd", "passphrase", "credential", "token.", ".pwd.", ".pass.",
		"access.key", "accesskey", "api.key", "apikey", "private.key", "privatekey", "account.key", "encryption.key",
	} {
		if strings.Contains(dotted, mark) {
			return true
		}
	}
	return false
}

// Mask returns value, or [MaskedValue] if name looks secret. In a list of variables, each one's own name decides.
func Mask(name, value string) string {
	if value != "" && LooksSecret(name) {
		return MaskedValue
	}
	if !strings.HasSuffix(name, ".env") {
		return value
	}
	variables := strings.Split(value, ",")
	for i, variable := range variables {
		if name, _, set := strings.Cut(variable, "="); set && LooksSecret(name) {
			variables[i] = name + "=" + MaskedValue
		}
	}
	return strings.Join(variables, ",")
}

// Masked returns a copy that is fit to show.
func (p Properties) Masked() Properties {
	masked := make(Properties, len(p))
	for name, value := range p {
		masked[name] = Mask(name, value)
	}
	return masked
}
