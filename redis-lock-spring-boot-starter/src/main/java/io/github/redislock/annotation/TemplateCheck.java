package io.github.redislock.annotation;

import static java.util.Objects.requireNonNull;

import java.beans.PropertyDescriptor;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.expression.Expression;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.Assign;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.ConstructorReference;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.util.ReflectionUtils;

/** Refuses a key template that would come out as something other than its author meant. */
final class TemplateCheck {

    private static final Pattern BARE_VARIABLE = Pattern.compile("(\\w?)#([A-Za-z_]\\w*)");
    private static final Pattern OTHER_SYNTAX = Pattern.compile("(?<!\\$)\\{\\s*(\\w+)(\\.[\\w.()]+)?\\s*}|\\$(\\w+)");
    private static final Pattern FORMAT = Pattern.compile("%(\\d\\$)?[sd]\\b|\\{\\d?}");

    private final Method method;
    private final Map<String, Integer> parameters;
    private final BeanFactory beans;
    private final Set<Integer> used = new HashSet<>();

    TemplateCheck(Parameters names) {
        this.method = names.declaration();
        this.parameters = names.indexes();
        this.beans = names.beans();
    }

    /** Tells whether the text of such a value says nothing of what it stands for, or says it in no fixed order. */
    static boolean namesNothing(Class<?> type) {
        return Map.class.isAssignableFrom(type) || DeferredWork.is(type);
    }

    /** Throws an {@link IllegalArgumentException} whose message continues "the key ...". */
    void check(String template, List<Expression> parts) {
        refuseIf(template.isBlank(), "is blank");
        refuseIf(!template.equals(template.strip()), "has a space at its start or end");

        for (Expression part : parts) {
            if (part instanceof SpelExpression spel) {
                check(spel.getAST(), false);
                checkType(spel.getAST());
            }
        }
        for (int i = 0; i < parts.size(); i++) {
            if (!(parts.get(i) instanceof SpelExpression)) {
                String text = parts.get(i).getExpressionString();
                checkLiteral(text);
                refuseIf(
                        i > 0 && i < parts.size() - 1 && text.matches(",\\s.*|,\\w+:.*"),
                        "is one key with a comma in it. For two keys write {\"first\", \"second\"}");
            }
        }
        refuseIf(
                template.startsWith("'"),
                "is quoted as if it were an expression. Write plain text, and put each expression in #{...}");
    }

    /** Where {@code onValue} is false there is no object to read from, so a bare name is a forgotten '#'. */
    void check(SpelNode node, boolean onValue) {
        String text = node.toStringAST();
        Integer parameter = node instanceof VariableReference ? parameters.get(text.substring(1)) : null;
        boolean unknown = node instanceof VariableReference
                ? parameter == null && !(onValue && text.equals("#this"))
                : !onValue && (node instanceof PropertyOrFieldReference || node instanceof MethodReference);
        refuseIf(
                unknown,
                "has the unknown parameter " + text + ". Write # and one of " + new TreeSet<>(parameters.keySet())
                        + "; names need the compiler's -parameters option");
        refuseIf(
                node instanceof TypeReference || node instanceof ConstructorReference || node instanceof Assign,
                "may read only parameters and beans, not " + text);
        refuseIf(
                node instanceof BeanReference && !beans.containsBean(text.replaceAll("^@|'", "")),
                "refers to " + text + ", but there is no such bean");
        if (node instanceof StringLiteral) {
            refuseIf(text.contains("${"), "has a placeholder inside #{...}, where it is not resolved. Move it outside");
            refuseIf(
                    BARE_VARIABLE.matcher(text).results().anyMatch(name -> parameters.containsKey(name.group(2))),
                    "has a parameter inside the quotes of " + text);
        }
        if (parameter != null) {
            used.add(parameter);
        }
        for (int i = 0; i < node.getChildCount(); i++) {
            check(node.getChild(i), node instanceof CompoundExpression ? i > 0 || onValue : onValue);
        }
    }

    /** Follows a parameter and its properties as far as their declared types are certain. */
    private void checkType(SpelNode expression) {
        SpelNode first = expression instanceof CompoundExpression ? expression.getChild(0) : expression;
        if (!(first instanceof VariableReference)) {
            return;
        }
        Class<?> type = method.getParameterTypes()[
                requireNonNull(parameters.get(first.toStringAST().substring(1)))];
        for (int i = 1; i < expression.getChildCount(); i++) {
            if (!(expression.getChild(i) instanceof PropertyOrFieldReference property) || !type.isRecord()) {
                return;
            }
            Method accessor = accessor(type, property.getName());
            refuseIf(
                    accessor == null,
                    "reads '" + property.getName() + "', which " + type.getSimpleName() + " does not have");
            type = requireNonNull(accessor).getReturnType();
        }
        refuseIf(
                namesNothing(type) || type == byte[].class || type == char[].class,
                "has a " + type.getSimpleName() + " for " + expression.toStringAST()
                        + ", whose text names no one thing");
    }

    private static @Nullable Method accessor(Class<?> record, String name) {
        PropertyDescriptor property = BeanUtils.getPropertyDescriptor(record, name);
        return property != null ? property.getReadMethod() : ReflectionUtils.findMethod(record, name);
    }

    /** Other libraries take a bare expression, or braces alone. Here that would be one constant key for every caller. */
    private void checkLiteral(String literal) {
        BARE_VARIABLE
                .matcher(literal)
                .results()
                .forEach(variable -> refuseIf(
                        parameters.containsKey(variable.group(2))
                                || (variable.group(1).isEmpty() && !parameters.isEmpty() && used.isEmpty()),
                        "has #" + variable.group(2) + " as plain text. Write #{#" + variable.group(2)
                                + "} for a parameter, or #{'#" + variable.group(2) + "'} for that text"));
        OTHER_SYNTAX.matcher(literal).results().forEach(match -> {
            String name = match.group(1) != null ? match.group(1) : match.group(3);
            refuseIf(
                    parameters.containsKey(name) && !used.contains(parameters.get(name)),
                    "has " + match.group() + " as plain text. Write #{#" + name + "}");
        });
        refuseIf(
                !parameters.isEmpty()
                        && used.isEmpty()
                        && FORMAT.matcher(literal).find(),
                "is not a format string. Write #{#p0} for the first parameter");
    }

    private static void refuseIf(boolean wrong, String what) {
        if (wrong) {
            throw new IllegalArgumentException(what);
        }
    }
}
