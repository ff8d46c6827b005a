package io.github.redislock.autoconfigure;

import io.github.redislock.strategy.InMemoryRedisLock;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestContextAnnotationUtils;
import org.springframework.test.context.support.AbstractTestExecutionListener;

/** Resets the in-memory lock after each test that has {@link AutoConfigureRedisLock}. Spring's test support finds it. */
final class InMemoryLockReset extends AbstractTestExecutionListener {

    /** Below that of the listener for transactions, so that this runs after the test's own has released its locks. */
    private static final int ORDER = 3900;

    @Override
    public int getOrder() {
        return ORDER;
    }

    @Override
    public void afterTestMethod(TestContext test) {
        if (TestContextAnnotationUtils.hasAnnotation(test.getTestClass(), AutoConfigureRedisLock.class)
                && test.hasApplicationContext()) {
            test.getApplicationContext()
                    .getBeanProvider(InMemoryRedisLock.class)
                    .forEach(InMemoryRedisLock::reset);
        }
    }
}
