package io.github.redislock.annotation;

import org.jspecify.annotations.Nullable;
import org.springframework.expression.ExpressionException;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;

/** The {@code condition} of an annotated method. */
record LockCondition(SpelExpression expression, Parameters parameters) {

    /** Takes a bare expression, or one in the braces that keys need. */
    static LockCondition parse(String text, Parameters parameters) {
        String bare = text.startsWith("#{") && text.endsWith("}") ? text.substring(2, text.length() - 1) : text;
        try {
            SpelExpression expression = new SpelExpressionParser().parseRaw(bare);
            new TemplateCheck(parameters).check(expression.getAST(), false);
            return new LockCondition(expression, parameters);
        } catch (ExpressionException e) {
            throw new IllegalArgumentException(
                    "the condition '" + text + "' does not parse: " + e.getSimpleMessage(), e);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("the condition '" + text + "' " + e.getMessage(), e);
        }
    }

    /** Anything but a plain true or false is an error, so that no mistake runs the method unlocked. */
    boolean holds(@Nullable Object[] arguments) {
        Object value;
        try {
            value = expression.getValue(new ArgumentContext(parameters, arguments));
        } catch (ExpressionException e) {
            throw new IllegalArgumentException(
                    "the condition '" + expression.getExpressionString() + "' failed: " + e.getSimpleMessage(), e);
        }
        if (value instanceof Boolean wanted) {
            return wanted;
        }
        throw new IllegalArgumentException(
                "the condition '" + expression.getExpressionString() + "' must give true or false");
    }
}
