package io.github.redislock.actuate;

import io.github.redislock.LockListener;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.Locale;
import java.util.function.Consumer;
import lombok.RequiredArgsConstructor;

/** Makes each wait a child of the caller's current observation, so that it shows in traces. */
@RequiredArgsConstructor
public final class LockObservations implements LockListener {

    private final ObservationRegistry registry;

    @Override
    public Consumer<Outcome> waitStarted(String name) {
        Observation wait = Observation.createNotStarted("redis.lock.acquire", registry)
                .contextualName("lock " + name)
                .lowCardinalityKeyValue("name", name)
                .start();
        return outcome -> wait.lowCardinalityKeyValue("outcome", outcome.name().toLowerCase(Locale.ROOT))
                .stop();
    }
}
