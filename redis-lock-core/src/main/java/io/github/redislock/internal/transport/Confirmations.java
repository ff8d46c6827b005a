package io.github.redislock.internal.transport;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.primary.ConnectionSupervisor;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.trust.ServerTrust.Verdict;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;

/** Decides whether the grants and renewals that a server made count, and keeps those that cannot be judged yet. */
@RequiredArgsConstructor
final class Confirmations {

    private final Scheduler scheduler;
    private final Policy policy;
    private final ConnectionSupervisor supervisor;
    private final Outcomes outcomes;
    private final Queue<Won> waiting = new ConcurrentLinkedQueue<>();

    void judge(Won won) {
        Verdict verdict = verdictOn(won);
        if (verdict == Verdict.CONFIRMED) {
            act(won, verdict);
        } else {
            // Judged again once it is in the list, or evidence that came just now would be missed.
            won.operations().forEach(operation -> operation.inDoubt = true);
            waiting.add(won);
            judgeAgain();
        }
    }

    /** Called whenever something has been learnt that may change a verdict. */
    void judgeAgain() {
        for (Won won : List.copyOf(waiting)) {
            Verdict verdict = verdictOn(won);
            if (verdict == Verdict.NEEDS_A_LOOK) {
                supervisor.lookSoon();
            } else if (verdict == Verdict.NEEDS_THE_AUTHORITY && !runningOut(won)) {
                outcomes.authorityNeeded();
            } else if (verdict != Verdict.TOO_SOON && waiting.remove(won)) {
                act(won, verdict);
            }
        }
    }

    Stream<Operation> operations() {
        return waiting.stream().flatMap(won -> won.operations().stream());
    }

    private Verdict verdictOn(Won won) {
        return won.acks() < policy.minimumAcks()
                ? Verdict.UNCONFIRMED
                : supervisor.judge(won.primary(), won.answeredAt(), won.acks());
    }

    private boolean runningOut(Won won) {
        return won.operations().stream()
                .anyMatch(operation -> !policy.hasTimeToRetry(scheduler.now(), operation.deadline));
    }

    private void act(Won won, Verdict verdict) {
        if (verdict == Verdict.CONFIRMED) {
            for (int i = 0; i < won.operations().size(); i++) {
                won.operations().get(i).result.complete(won.results().get(i));
            }
        } else if (verdict == Verdict.NEEDS_THE_AUTHORITY) {
            outcomes.retry(won.operations(), "a replica is missing, and " + supervisor.lackOfAuthority());
        } else if (won.primary() != supervisor.primary()) {
            outcomes.resend(won.operations());
        } else {
            outcomes.retry(won.operations(), won.shortfall());
        }
    }
}
