package io.github.redislock.internal.script;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.Limits;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.store.AcquireResult;
import io.github.redislock.internal.store.InDoubtException;
import io.github.redislock.internal.store.LeaseId;
import io.github.redislock.internal.store.Mode;
import io.github.redislock.internal.store.Ownership;
import io.github.redislock.internal.store.ProcessIdentity;
import io.github.redislock.internal.store.Session;
import io.github.redislock.internal.store.StoreEvents;
import io.github.redislock.internal.store.Take;
import io.github.redislock.internal.transport.Transport;
import io.github.redislock.internal.transport.batch.Operation;
import io.github.redislock.internal.transport.batch.ReplayTarget;
import io.github.redislock.internal.transport.batch.ScriptError;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.transport.redis.Reply;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** This process on the Redis side, from connecting to disconnecting: its name, its transport, and what it holds there. */
final class RedisSession implements Transport.Events {

    /** The start of every owner id that it uses. */
    final String ownerPrefix;

    final Journal journal;
    final Replayer replayer;
    final UnattendedChecks unattended;
    final Transport transport;
    private final Operations operations;

    private final Scheduler scheduler;
    private final KeyNames names;
    private final StoreEvents events;

    RedisSession(
            Transport.Factory transports,
            Scheduler scheduler,
            Operations operations,
            KeyNames names,
            String process,
            StoreEvents events) {
        this.scheduler = scheduler;
        this.names = names;
        this.events = events;
        this.operations = operations;
        this.ownerPrefix = process + '|';
        this.journal = new Journal(scheduler);
        this.replayer = new Replayer(journal, operations, names, ownerPrefix, events);
        this.unattended = new UnattendedChecks(journal, scheduler, this::check, this::tidy);
        this.transport = transports.open(
                new Transport.Needs(scheduler, LockScript::source, process, names.channel(process), this));
    }

    /** Runs an operation and reads its results. It fails with the exceptions that a store promises. */
    <T> CompletableFuture<T> run(Operation operation, Function<List<?>, T> reader) {
        return run(operation, reader, null);
    }

    /** @param ifNotALock the answer if the key has turned into something else; null to fail then */
    <T> CompletableFuture<T> run(Operation operation, Function<List<?>, T> reader, @Nullable T ifNotALock) {
        return transport.run(operation).handle((results, failure) -> {
            if (failure instanceof ScriptError && ifNotALock != null) {
                return ifNotALock;
            } else if (failure instanceof ScriptError error) {
                throw Results.explain(operation.name(), names.prefix(), error);
            } else if (failure != null) {
                throw operation.inDoubt()
                        ? new InDoubtException(String.valueOf(failure.getMessage()), failure)
                        : new CompletionException(failure);
            }
            try {
                return reader.apply(results);
            } catch (RuntimeException unreadable) {
                throw new InDoubtException("its reply could not be read", unreadable);
            }
        });
    }

    /** Runs an operation that finds out whether a lock is still there. */
    CompletableFuture<Ownership> runOn(LeaseId lock, Operation operation) {
        return run(operation, Results::ownership, Ownership.NOT_OURS).whenComplete((found, failure) -> {
            if (found == Ownership.NOT_OURS) {
                journal.released(lock);
            }
        });
    }

    CompletableFuture<Ownership> check(LeaseId lock) {
        return runOn(lock, operations.check(lock, Operation.Promise.CHECK));
    }

    void close() {
        unattended.stop();
        transport.close();
    }

    /** Notes the leases that a request has won, and returns their session. */
    Session granted(Take request, int slot, int leases, long firstToken, long sentAt) {
        Session session = transport.sessionIn(slot)::getAsLong;
        long until = sentAt + MILLISECONDS.toNanos(request.leaseMillis());
        for (LeaseId lease : request.leases(leases)) {
            journal.granted(new LeaseRecord(lease, session, firstToken, until));
        }
        return session;
    }

    /** Takes in a reply that has ended leases of other processes: the time before which they count as released, the time that they had left, and their owners. */
    void noteReleases(String key, List<?> results, @Nullable String requestId) {
        for (Object freed : results.subList(Math.min(2, results.size()), results.size())) {
            long until = scheduler.now() + Limits.nanos("expiry", Duration.ofMillis(Results.number(results, 1)));
            journal.releases.forAnother(key, Reply.asText(freed), until, Results.number(results, 0), requestId);
        }
    }

    /** A message is 'w' (it may be free), 'l' (it was taken from you) or 'g' (it is yours), and ends with the Redis key. */
    @Override
    public void message(byte[] message) {
        if (message.length > 1 && message[0] == 'g') {
            grantedByMessage(message);
        } else if (message.length > 1) {
            nameFrom(message, 1).ifPresent(message[0] == 'l' ? this::mayBeLost : events::mayBeFree);
        }
    }

    @Override
    public void subscribed() {
        events.anyMayBeFree();
    }

    @Override
    public void replay(ReplayTarget target) {
        replayer.replay(target);
    }

    @Override
    public boolean holdsUnattended(BitSet slots) {
        return journal.held()
                .anyMatch(lock -> lock.isUnattended()
                        && slots.get(names.of(lock.id().key()).slot()));
    }

    @Override
    public void flushed() {
        events.anyMayBeLost();
        unattended.recheck(key -> true);
    }

    @Override
    public void recoveryBegan(String cause) {
        events.recoveryBegan(cause);
    }

    @Override
    public void recoveryEnded(Duration length, List<String> absent) {
        events.recoveryEnded(
                length,
                absent.stream().map(name -> ProcessIdentity.party(name + '|')).toList());
    }

    /** Between them come the epoch, the first token and the owner, each ended by a line break. */
    private void grantedByMessage(byte[] message) {
        String[] fields = new String(message, 1, message.length - 1, ISO_8859_1).split("\n", 4);
        if (fields.length < 4) {
            return;
        }
        long epoch = Long.parseLong(fields[0]);
        long token = Long.parseLong(fields[1]);
        String owner = new String(fields[2].getBytes(ISO_8859_1), UTF_8);
        nameFrom(message, message.length - fields[3].length())
                // A request that was sent twice may have found its own grant, which may have been left to expire since.
                .filter(key -> journal.find(new LeaseId(key, Mode.MUTEX, owner)) == null)
                .ifPresent(key -> events.granted(key, owner, (request, sentAt) -> {
                    int slot = names.of(key).slot();
                    return transport.ifGrantCounts(
                            slot,
                            epoch,
                            sentAt,
                            () -> new AcquireResult.Granted(
                                    1, token, 0, granted(request, slot, 1, token, sentAt), sentAt));
                }));
    }

    private Optional<String> nameFrom(byte[] message, int start) {
        return names.nameIn(Arrays.copyOfRange(message, start, message.length));
    }

    private void mayBeLost(String key) {
        events.mayBeLost(key);
        unattended.recheck(key);
    }

    /** To look at a key removes its expired copies. */
    private void tidy(LeaseId expired) {
        Operation look = operations.check(expired, Operation.Promise.NONE);
        if (transport.keepsExpiredCopies(look.slot())) {
            transport.run(look);
        }
    }
}
