package io.github.redislock.internal.transport.topology;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.batch.CommandBatcher;
import io.github.redislock.internal.transport.batch.Operation;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Errors;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A topology that informants have to be asked for. Each is asked on its own, since some may be cut off. The
 * batchers follow the newest view, and believe a primary only when a majority has named it.
 *
 * @param <V> what one informant believes
 */
public abstract class DiscoveredTopology<V extends DiscoveredTopology.View> extends Topology {

    interface View {

        /** Identifies the informant, which may be known under several addresses. */
        String informant();

        /** Rises with every failover. */
        long epoch();

        /** Ranks views of one epoch. A Cluster node ignores all news of a slot that it is importing. */
        default long progress() {
            return 0;
        }
    }

    /** An informant's latest answer. */
    record Answer<V>(long askedAt, V view) {}

    private final class Informant {

        final AtomicBoolean busy = new AtomicBoolean();
        volatile @Nullable Connection connection;
        volatile @Nullable Answer<V> answer;
        volatile boolean failed;

        void hangUp() {
            Connection open = connection;
            connection = null;
            if (open != null) {
                open.close();
            }
        }
    }

    private final Executor background;
    private final Map<Address, Informant> informants = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();
    private volatile String ignorance = "the Redis topology is not known yet";

    DiscoveredTopology(Scheduler scheduler, Executor background, CommandBatcher.Factory batchers, Authority authority) {
        super(scheduler, batchers, authority);
        this.background = background;
    }

    abstract List<Address> addresses();

    abstract Connection connect(Address informant);

    /** The future fails if the informant does not name the primaries. {@code last} is its previous answer on this connection. */
    abstract CompletableFuture<V> question(Connection connection, Address informant, @Nullable V last);

    /** Points the batchers at the primaries of the newest view, and tells them what the majority says. */
    abstract void learn(V newest, Collection<Answer<V>> answers);

    @Override
    protected final CompletableFuture<Void> discover() {
        CompletableFuture.allOf(addresses().stream().map(this::ask).toArray(CompletableFuture<?>[]::new))
                .whenComplete((done, failure) -> firstAttempt.complete(null));
        return firstAttempt;
    }

    @Override
    protected final void ask() {
        List<Address> all = addresses();
        informants.forEach((address, informant) -> {
            if (!all.contains(address) && informants.remove(address, informant)) {
                informant.hangUp();
            }
        });
        all.forEach(this::ask);
    }

    @Override
    public final void submit(Operation operation) {
        CommandBatcher batcher = batcherFor(operation.slot());
        if (batcher != null) {
            batcher.submit(operation);
        } else {
            doubt();
            operation.fail(ignorance);
        }
    }

    @Override
    public final void close() {
        super.close();
        informants.values().forEach(Informant::hangUp);
    }

    /** Returns the latest answers of just over half of {@code voters} informants that say {@code what}, oldest last; or none. */
    final List<Answer<V>> majority(Collection<Answer<V>> answers, int voters, Predicate<V> what) {
        List<Answer<V>> latest = answers.stream()
                .filter(answer -> what.test(answer.view()))
                .sorted(Comparator.comparingLong(answer -> -answer.askedAt()))
                .limit(voters / 2 + 1)
                .toList();
        return latest.size() > voters / 2 ? latest : List.of();
    }

    /** Tells whether the last question to an informant failed. */
    final boolean isSilent(Address address) {
        Informant informant = informants.get(address);
        return informant != null && informant.failed;
    }

    private CompletableFuture<?> ask(Address address) {
        Informant informant = informants.computeIfAbsent(address, unused -> new Informant());
        if (!informant.busy.compareAndSet(false, true)) {
            return CompletableFuture.completedFuture(null);
        }
        Connection open = informant.connection;
        return (open == null
                        ? CompletableFuture.supplyAsync(() -> connect(address), background)
                        : CompletableFuture.completedFuture(open))
                .thenCompose(connection -> hear(informant, connection, address))
                .whenComplete((done, failure) -> {
                    informant.failed = failure != null;
                    if (failure != null) {
                        ignorance =
                                "could not learn the Redis topology from " + address + ": " + Errors.reason(failure);
                        informant.answer = null;
                    }
                    if (failure != null || !informant.equals(informants.get(address))) {
                        informant.hangUp();
                    }
                    informant.busy.set(false);
                    if (isClosed()) {
                        close();
                    }
                });
    }

    private CompletableFuture<Void> hear(Informant informant, Connection connection, Address address) {
        informant.connection = connection;
        long askedAt = scheduler.now();
        Answer<V> last = informant.answer;
        return question(connection, address, last == null ? null : last.view()).thenAccept(view -> {
            informant.answer = new Answer<>(askedAt, view);
            conclude();
        });
    }

    private synchronized void conclude() {
        Map<String, Answer<V>> answers = new HashMap<>();
        informants.values().stream()
                .flatMap(informant -> Stream.ofNullable(informant.answer))
                .sorted(Comparator.comparingLong(Answer::askedAt))
                .forEach(answer -> answers.put(answer.view().informant(), answer));
        Optional<Answer<V>> newest = answers.values().stream()
                .max(Comparator.<Answer<V>>comparingLong(answer -> answer.view().epoch())
                        .thenComparingLong(answer -> answer.view().progress())
                        .thenComparingLong(Answer::askedAt));
        newest.ifPresent(answer -> learn(answer.view(), answers.values()));

        firstAttempt.complete(null);
    }
}
