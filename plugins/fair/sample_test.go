package fair

import (
	"testing"

	"github.com/muster-mr/muster/test/sampletest"
)

func TestSample(t *testing.T) { sampletest.Check(t, "../../conf/fair.toml", defaultSettings(), load) }
