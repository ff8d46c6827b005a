package io.github.redislock.annotation;

import static java.util.Objects.requireNonNull;

import io.github.redislock.Lease;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import kotlin.Unit;
import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.ThreadContextElement;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.flow.FlowKt;
import kotlinx.coroutines.reactive.ReactiveFlowKt;
import kotlinx.coroutines.reactor.ReactorContext;
import kotlinx.coroutines.reactor.ReactorFlowKt;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/** Runs one suspending function, or one collection of a {@code Flow}, under a lease. Only this class needs Kotlin. */
final class Coroutines extends AbstractCoroutineContextElement
        implements ThreadContextElement<Optional<CurrentLease.Call>> {

    private static final CoroutineContext.Key<Coroutines> KEY = new CoroutineContext.Key<>() {};

    private final CurrentLease.Call call;

    /** The coroutine that runs the body, once it has started. */
    private volatile @Nullable Job job;

    Coroutines(Lease lease) {
        super(KEY);
        this.call = new CurrentLease.Call(null, lease);
    }

    static Publisher<?> toPublisher(Object flow) {
        return ReactorFlowKt.asFlux((Flow<?>) flow);
    }

    static Object toFlow(Flux<Object> values) {
        return ReactiveFlowKt.asFlow(values);
    }

    Object inContext(Object flow) {
        return FlowKt.flowOn((Flow<?>) flow, this);
    }

    /**
     * Returns the arguments of a suspending function, with this in its context. The caller's Reactor context is taken
     * out, since the subscription brings it too, in a form that notices transactions.
     */
    @Nullable
    Object[] inContext(@Nullable Object[] arguments) {
        CoroutineContext context = ((Continuation<?>) requireNonNull(arguments[arguments.length - 1]))
                .getContext()
                .minusKey(ReactorContext.Key)
                .plus(this);
        @Nullable Object[] changed = arguments.clone();
        changed[changed.length - 1] = new Continuation<Object>() {
            @Override
            public CoroutineContext getContext() {
                return context;
            }

            @Override
            public void resumeWith(Object result) {
                throw new IllegalStateException("Spring takes only the context from this continuation");
            }
        };
        return changed;
    }

    /** A cancelled coroutine runs on until it next suspends, and then runs its finally blocks. */
    CompletableFuture<Void> ended() {
        CompletableFuture<Void> ended = new CompletableFuture<>();
        Job started = job;
        if (started == null) {
            ended.complete(null);
        } else {
            started.invokeOnCompletion(failure -> {
                ended.complete(null);
                return Unit.INSTANCE;
            });
        }
        return ended;
    }

    @Override
    public Optional<CurrentLease.Call> updateThreadContext(CoroutineContext context) {
        if (job == null) {
            job = context.get(Job.Key);
        }
        return Optional.ofNullable(CurrentLease.swap(call));
    }

    @Override
    public void restoreThreadContext(CoroutineContext context, Optional<CurrentLease.Call> before) {
        CurrentLease.swap(before.orElse(null));
    }
}
