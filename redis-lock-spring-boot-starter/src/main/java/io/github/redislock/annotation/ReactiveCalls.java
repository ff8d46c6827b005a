package io.github.redislock.annotation;

import io.github.redislock.Lease;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Holds the lock from a subscription to its end. Only this class needs Reactor. */
final class ReactiveCalls {

    private ReactiveCalls() {}

    /** The value is held back until the release, so that a loss can still turn it into an error. */
    static Object mono(LockedCall call) {
        return locked(call).singleOrEmpty();
    }

    static Object flux(LockedCall call) {
        return locked(call);
    }

    private static Flux<Object> locked(LockedCall call) {
        return Flux.defer(() -> {
            LockedCall.Started started = call.start(false);
            Mono<Void> release = Mono.fromFuture(started::release, true);
            return Mono.fromFuture(started.returned(), true)
                    .flatMapMany(work ->
                            untilLost((Publisher<?>) work, started.handle().join()))
                    .onErrorResume(failure -> release.onErrorMap(loss -> LockedCall.withSuppressed(failure, loss))
                            .then(Mono.error(failure)))
                    .concatWith(release.cast(Object.class))
                    .doFinally(signal -> started.release());
        });
    }

    /** A loss cancels the work. The release that follows is what reports it. */
    private static Flux<Object> untilLost(Publisher<?> work, Lease lease) {
        return Flux.<Object>from(work)
                .takeUntilOther(Mono.create(lost -> lease.onLost(() -> lost.success(lease))))
                .contextWrite(context -> context.put(Lease.class, lease));
    }
}
