package io.github.redislock.starter;

import static io.github.redislock.testkit.Conditions.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.Lease;
import io.github.redislock.LockAdmin;
import io.github.redislock.LockBusyException;
import io.github.redislock.LockHandle;
import io.github.redislock.LockLostException;
import io.github.redislock.RedisLock;
import io.github.redislock.actuate.RedisLocksEndpoint;
import io.github.redislock.annotation.CurrentLease;
import io.github.redislock.annotation.RedisLocked;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OperationsTest extends StarterTestBase {

    static class Service {
        @RedisLocked(value = "order:#{#id}", maxWait = "0", lease = "900ms")
        public void order(int id, Consumer<Lease> body) {
            body.accept(CurrentLease.get());
        }
    }

    @Test
    void metersAreTaggedByTemplateAndNeverByKey() {
        MeterRegistry meters = new SimpleMeterRegistry();
        app.withBean(Service.class).withBean(MeterRegistry.class, () -> meters).run(context -> {
            Service service = context.getBean(Service.class);
            service.order(1, lease -> {
                var waiter = context.getBean(RedisLock.class)
                        .mutex("order:1")
                        .named("manual")
                        .acquireAsync(LONG);
                assertThat(meters.get("redis.lock.holders").gauge().value()).isOne();
                assertThat(meters.get("redis.lock.waiters").gauge().value()).isOne();
                waiter.cancel(false);
            });
            takeElsewhere("order:2");
            assertThatThrownBy(() -> service.order(2, lease -> {})).isInstanceOf(LockBusyException.class);
            assertThatThrownBy(() -> service.order(3, lease -> {
                        server.kill();
                        eventually(() -> !lease.isHeld());
                    }))
                    .isInstanceOf(LockLostException.class);

            String name = "order:#{#id}";
            assertThat(meters.timer("redis.lock.wait", "name", name, "outcome", "acquired")
                            .count())
                    .isEqualTo(2);
            assertThat(meters.timer("redis.lock.wait", "name", name, "outcome", "busy")
                            .count())
                    .isOne();
            assertThat(meters.timer("redis.lock.hold", "name", name).count()).isEqualTo(2);
            eventually(() -> meters.counter("redis.lock.losses", "name", name).count() == 1);
            assertThat(meters.counter("redis.lock.renewal.failures", "name", name)
                            .count())
                    .isPositive();
            assertThat(meters.getMeters())
                    .filteredOn(meter -> meter.getId().getName().startsWith("redis.lock"))
                    .extracting(meter -> meter.getId().getTag("name"))
                    .containsOnly(name, "manual", null);
        });
    }

    @Test
    void aWaitIsAChildOfTheCallersObservation() {
        CompletableFuture<Observation.Context> stopped = new CompletableFuture<>();
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(new ObservationHandler<Observation.Context>() {
            @Override
            public boolean supportsContext(Observation.Context context) {
                return true;
            }

            @Override
            public void onStop(Observation.Context context) {
                if ("redis.lock.acquire".equals(context.getName())) {
                    stopped.complete(context);
                }
            }
        });
        app.withBean(Service.class)
                .withBean(ObservationRegistry.class, () -> observations)
                .run(context -> {
                    Observation request = Observation.createNotStarted("request", observations);
                    request.observe(() -> context.getBean(Service.class).order(1, lease -> {}));
                    assertThat(stopped.join().getParentObservation()).isSameAs(request);
                    assertThat(stopped.join()
                                    .getLowCardinalityKeyValue("outcome")
                                    .getValue())
                            .isEqualTo("acquired");
                });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theEndpointListsHoldersAndForcesOnlyWhenAllowed(boolean allowed) {
        app.withPropertyValues(
                        "management.endpoints.web.exposure.include=redislocks",
                        "spring.application.name=shop",
                        "lock.endpoint.force-release=" + allowed)
                .run(context -> {
                    LockHandle holder =
                            context.getBean(RedisLock.class).mutex("k").acquire(LONG);
                    RedisLocksEndpoint endpoint = context.getBean(RedisLocksEndpoint.class);
                    assertThat(endpoint.locks("k", null).locks()).hasSize(1);
                    assertThat(endpoint.locks("free", null).locks()).isEmpty();
                    assertThat(endpoint.locks(null, null).locks())
                            .flatExtracting(LockAdmin.HeldLock::holders)
                            .extracting(LockAdmin.Party::application)
                            .containsExactly("shop");
                    if (allowed) {
                        assertThat(endpoint.forceRelease("k", null).released()).isTrue();
                        assertThatThrownBy(holder::close).isInstanceOf(LockLostException.class);
                    } else {
                        assertThatThrownBy(() -> endpoint.forceRelease("k", null))
                                .hasMessageContaining("lock.endpoint.force-release");
                        holder.close();
                    }
                });
    }

    @Test
    void theEndpointIsAbsentUnlessExposed() {
        app.run(context -> assertThat(context).doesNotHaveBean(RedisLocksEndpoint.class));
    }
}
