package io.github.redislock.internal.transport.batch;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.internal.transport.primary.ConnectionSupervisor;
import io.github.redislock.internal.transport.primary.Layout;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.redis.Errors;
import io.github.redislock.internal.transport.redis.Reply;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;

/** Reads the replies to one {@link Batch}: it completes what is settled, and decides what each error means. */
@Slf4j
@RequiredArgsConstructor
final class BatchReplies {

    private final Batch batch;
    private final List<Reply> replies;
    private final long answeredAt;
    private final ConnectionSupervisor supervisor;
    private final Outcomes outcomes;

    private final List<Operation> won = new ArrayList<>();
    private final List<List<?>> wonResults = new ArrayList<>();

    /** Tells whether the first script ran. If that did not, it is unlikely that any did. */
    boolean ran() {
        return replies.get(0).values().size() > 1;
    }

    void settle() {
        batch.primary.answeredAfter(answeredAt - batch.sentAt);
        try {
            Iterator<Reply> next = replies.iterator();
            for (List<Operation> script : batch.scripts) {
                settle(script, next.next());
            }
            if (!won.isEmpty()) {
                judge(batch.acksWanted > 0 ? shortfall(next.next()) : null);
            }
        } catch (RuntimeException unreadable) {
            log.debug("Could not read a reply", unreadable);
            batch.operations.forEach(operation -> operation.inDoubt = true);
            Operation.failAll(batch.operations, "its reply could not be read: " + Errors.reason(unreadable));
        }
    }

    /** A success counts only if the server would still be sent its operation. Any other is sent again, when it may be. */
    private void judge(@Nullable String shortfall) {
        boolean[] counts = new boolean[won.size()];
        supervisor.session.count(clearance -> {
            boolean current = supervisor.isCurrent(batch.primary)
                    && clearance.covers(batch.setup.epoch(), NANOSECONDS.toMillis(batch.sentAt));
            for (int i = 0; i < counts.length; i++) {
                Operation operation = won.get(i);
                counts[i] = operation.promise == Operation.Promise.NONE
                        || (current
                                && operation.isCleared(clearance, NANOSECONDS.toMillis(answeredAt))
                                && (shortfall == null || !operation.promisesALease()));
                if (counts[i]) {
                    operation.succeeded(wonResults.get(i));
                }
            }
            return counts;
        });
        List<Operation> again = new ArrayList<>(0);
        for (int i = 0; i < counts.length; i++) {
            if (counts[i]) {
                won.get(i).result.complete(wonResults.get(i));
            } else {
                won.get(i).inDoubt = true;
                again.add(won.get(i));
            }
        }
        if (!again.isEmpty() && shortfall != null) {
            outcomes.retry(again, shortfall);
        } else if (!again.isEmpty()) {
            outcomes.resend(again);
        }
    }

    private void settle(List<Operation> script, Reply reply) {
        boolean ran = reply.values().size() > 1;
        if (!ran && !batch.primary.connection.isOwnSocket()) {
            script.forEach(operation -> operation.inDoubt = true); // This may be the answer to a second copy.
        }
        if (reply.error() != null) {
            refused(script, reply.error());
            return;
        }
        boolean steady = readClock(reply.number(0));
        if (!steady) {
            script.forEach(operation -> operation.inDoubt |= ran);
            supervisor.reschedule();
        }
        if (!steady || !ran) {
            outcomes.resendAfterAPause(script);
            return;
        }
        if (batch.detectsRepeats(script) && !isFirstRun(reply.values().get(script.size() + 1))) {
            script.forEach(operation -> operation.inDoubt = true);
        }
        List<Operation> toDeclare = new ArrayList<>(0);
        for (int i = 0; i < script.size(); i++) {
            Object value = reply.values().get(i + 1);
            if (Objects.equals(Reply.textUnlessNumber(value), "UNDECLARED")) {
                toDeclare.add(script.get(i));
            } else {
                complete(script.get(i), value);
            }
        }
        if (!toDeclare.isEmpty()) {
            resendDeclared(toDeclare);
        }
    }

    /** Returns false if the server's clock has jumped forward. */
    private boolean readClock(long serverTime) {
        long from = NANOSECONDS.toMillis(batch.sentAt);
        long to = NANOSECONDS.toMillis(answeredAt);
        if (batch.primary.layout != Layout.PROXY) {
            return supervisor.session.readClock(from, to, serverTime);
        } else if (batch.primary.backends.clocks().read(supervisor.session.offsetOf(from, to, serverTime))) {
            return true;
        }
        supervisor.session.otherClockJumped();
        outcomes.distrust(batch.primary);
        return false;
    }

    private static boolean isFirstRun(Object runs) {
        return Reply.textUnlessNumber(runs) == null && Reply.asNumber(runs) == 1;
    }

    private void resendDeclared(List<Operation> operations) {
        operations.forEach(operation -> operation.inDoubt |= !batch.primary.connection.isOwnSocket());
        batch.primary.refusedUndeclaredKeys(answeredAt);
        outcomes.resend(operations);
    }

    /** Returns null if enough replicas have acknowledged the batch. */
    private @Nullable String shortfall(Reply wait) {
        if (wait.error() != null) {
            return "replicas could not confirm it: " + wait.error();
        }
        return wait.number(0) >= batch.acksWanted
                ? null
                : "only " + wait.number(0) + " of " + batch.acksWanted + " replicas confirmed it in time";
    }

    private void refused(List<Operation> script, String error) {
        PrimaryConnection primary = batch.primary;
        boolean crossesSlots = Reply.crossesSlots(error);
        if (error.contains("FORGOT")) {
            supervisor.outdated(primary, batch.setup);
            outcomes.resend(script);
        } else if (error.startsWith("NOSCRIPT")
                && primary.backends.areIdentified()
                && script.stream().noneMatch(operation -> operation.needsScript)) {
            script.forEach(operation -> operation.needsScript = true);
            outcomes.resend(script);
        } else if (error.startsWith("NOSCRIPT") || error.contains("REPLACED") || error.contains("READONLY")) {
            primary.suspect(script.get(0).name());
            outcomes.distrust(primary);
            outcomes.resend(script);
        } else if (batch.undeclared) {
            resendDeclared(script);
        } else if (error.startsWith("MOVED")
                || error.startsWith("ASK")
                || error.startsWith("TRYAGAIN")
                || error.contains("non local key")) {
            // Following ASK cannot help: some of a lock's keys are always absent, so the target would say TRYAGAIN.
            outcomes.retry(script, "Redis kept redirecting it: its hash slot is moving, or this is a Cluster node");
        } else if (crossesSlots && primary.layout == Layout.SINGLE) {
            outcomes.distrust(primary);
            outcomes.retry(script, "Redis refused: " + error);
        } else if (script.size() > 1 && (crossesSlots || (error.startsWith("NOPERM") && error.contains("key")))) {
            // A whole script is refused for one key. Sent alone, only the operations at fault fail.
            script.forEach(operation -> operation.alone = true);
            outcomes.resend(script);
        } else if (crossesSlots) {
            script.get(0).result.completeExceptionally(new ScriptError("SLOTS"));
        } else {
            Operation.failAll(script, Reply.refusal(error));
        }
    }

    private void complete(Operation operation, Object value) {
        String error = Reply.textUnlessNumber(value);
        if (error == null) {
            List<?> results = value instanceof List<?> list ? list : List.of(value);
            if (operation.needsJudging() && Reply.asNumber(results.get(0)) > 0) {
                won.add(operation);
                wonResults.add(results);
                return;
            }
            operation.result.complete(results);
        } else if (error.startsWith("NOTALOCK")) {
            operation.result.completeExceptionally(new ScriptError(error));
        } else if (error.contains("READONLY") || error.equals("REPLACED")) {
            batch.primary.suspect(operation.name());
            outcomes.distrust(batch.primary);
            outcomes.retry(List.of(operation), "Redis refused: " + error);
        } else {
            operation.inDoubt = true; // The error may have come after a first write.
            operation.fail("Redis refused: " + error);
        }
    }
}
