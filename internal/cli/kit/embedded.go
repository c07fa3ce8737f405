package kit

import (
	"context"
	"errors"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/api"
)

func startEmbedded(context.Context, func() (conf.Settings, error)) (api.Endpoint, func() error, error) {
	return api.Endpoint{}, nil, errors.New("this build has no embedded cluster")
}
