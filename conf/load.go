package conf

// LoadSettings reads a muster.toml over the defaults.
func LoadSettings(path string) (Settings, error) {
	settings := DefaultSettings()
	file, err := ReadTOML(path)
	if err != nil {
		return settings, err
	}
	return settings, file.Decode(&settings)
}

// LoadProperties reads job properties from a file.
func LoadProperties(path string) (Properties, error) {
	properties := Properties{}
	file, err := ReadTOML(path)
	if err != nil {
		return nil, err
	}
	return properties, file.Decode(&properties)
}
