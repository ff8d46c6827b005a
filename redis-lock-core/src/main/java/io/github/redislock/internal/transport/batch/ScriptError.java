package io.github.redislock.internal.transport.batch;

/** The script refused an operation for a reason of its own. The message is its code, which is not for users. */
public final class ScriptError extends RuntimeException {

    private static final long serialVersionUID = 1L;

    ScriptError(String code) {
        super(code, null, false, false);
    }
}
