package fair

import (
	"testing"

	"github.com/muster-mr/muster/internal/sampletest"
)

func TestSample(t *testing.T) { sampletest.Check(t, "../../conf/fair.toml", defaultSettings(), load) }
