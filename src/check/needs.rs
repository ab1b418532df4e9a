//! What a property asks of a model.

use crate::syntax::{
    BinaryOp, Expr, ExprKind, Property, Quantity, RewardName, RewardQuery, UnaryOp,
};

/// The parts of a model that a property uses, each once, in order of appearance.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Needs {
    /// Labels, with `init` and `deadlock` if they are used.
    pub labels: Vec<String>,
    /// Maximal Boolean expressions over the model's names, such as `s=7` or `x>2 & y=0`.
    pub atoms: Vec<Expr>,
    /// Other maximal expressions over the model's names, such as the `x+1` of `filter(max, x+1)`.
    /// Thresholds and time bounds are left out: they are constant.
    pub values: Vec<Expr>,
    /// Reward structures.
    pub rewards: Vec<RewardName>,
}

/// The labels, atoms and reward structures that a resolved property uses.
pub fn needs(property: &Property) -> Needs {
    let mut needs = Needs::default();
    needs.visit(&property.expr, false);
    needs
}

impl Needs {
    fn visit(&mut self, expr: &Expr, must_be_boolean: bool) {
        if expr.is_plain() {
            let has_name = expr.names().next().is_some();
            if has_name && (must_be_boolean || looks_boolean(expr)) {
                add(&mut self.atoms, expr);
            } else if has_name {
                add(&mut self.values, expr);
            }
            return;
        }
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Name(_) | ExprKind::Unsupported { .. } => {}
            ExprKind::Label(name) => add(&mut self.labels, name),
            ExprKind::Unary(op, operand) => self.visit(operand, *op == UnaryOp::Not),
            ExprKind::Chain(first, rest) => {
                let logical = rest.iter().all(|&(op, _)| op.is_logical());
                self.visit(first, logical);
                for (_, operand) in rest {
                    self.visit(operand, logical);
                }
            }
            ExprKind::Conditional(cases, otherwise) => {
                for [condition, then] in cases {
                    self.visit(condition, true);
                    self.visit(then, must_be_boolean);
                }
                self.visit(otherwise, must_be_boolean);
            }
            ExprKind::Call(_, arguments) => {
                for argument in arguments {
                    self.visit(argument, false);
                }
            }
            ExprKind::Query(query) => match &query.quantity {
                Quantity::Probability(operand)
                | Quantity::LongRun(operand)
                | Quantity::Exists(operand)
                | Quantity::ForAll(operand) => self.visit(operand, true),
                Quantity::Reward(name, asked) => {
                    add(&mut self.rewards, name);
                    if let RewardQuery::Until(path) = asked {
                        self.visit(path, true);
                    }
                }
            },
            ExprKind::Temporal(temporal) => {
                for operand in temporal.left.iter().chain([&temporal.right]) {
                    self.visit(operand, true);
                }
            }
            ExprKind::Filter(filter) => {
                self.visit(&filter.value, false);
                if let Some(states) = &filter.states {
                    self.visit(states, true);
                }
            }
        }
    }
}

fn add<T: Clone + PartialEq>(list: &mut Vec<T>, item: &T) {
    if !list.contains(item) {
        list.push(item.clone());
    }
}

fn looks_boolean(expr: &Expr) -> bool {
    use BinaryOp::{Divide, Minus, Plus, Power, Times};
    match &expr.kind {
        ExprKind::Unary(op, _) => *op == UnaryOp::Not,
        ExprKind::Chain(_, rest) => !matches!(
            rest.last(),
            Some((Power | Times | Divide | Plus | Minus, _))
        ),
        ExprKind::Conditional(cases, otherwise) => {
            looks_boolean(otherwise) || cases.iter().any(|[_, then]| looks_boolean(then))
        }
        _ => false,
    }
}
