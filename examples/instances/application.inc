RKHSNET_EXTERN template class FaultLines<float>;
RKHSNET_EXTERN template class Gate<float>;
RKHSNET_EXTERN template class Impulsiveness<float>;
RKHSNET_EXTERN template class Nearest<float>;
RKHSNET_EXTERN template class SpectralShape<float>;
RKHSNET_EXTERN template class WeighViews<float>;
RKHSNET_EXTERN template class OrderSpectrum<float>;
RKHSNET_EXTERN template class Prominence<float>;
RKHSNET_EXTERN template class Vote<float>;
RKHSNET_EXTERN template class WindowDataset<float>;
RKHSNET_EXTERN template Registry<float> model_layers(const Registry<float>&);
RKHSNET_EXTERN template Sequential<float> make_model<float>(const ModelOptions&, Shape, Index, std::uint64_t);
RKHSNET_EXTERN template TrainingResult<float> train_classifier<float>(const PreparedData&, const TrainingOptions&);
RKHSNET_EXTERN template TrainingResult<float> train_classifier<float>(Recordings, const TrainingOptions&);
RKHSNET_EXTERN template TrainingResult<float> train_further<float>(Classifier<float>, Recordings, TrainingOptions);
RKHSNET_EXTERN template SearchResult grid_search<float>(const PreparedData&, TrainingOptions, const SearchOptions&);
RKHSNET_EXTERN template Comparison<float> compare<float>(Recordings, const TrainingOptions&, const ComparisonOptions&);
RKHSNET_EXTERN template Trial prepare_trial(const Classifier<float>&, Recordings, const EvaluationOptions&);
RKHSNET_EXTERN template Evaluation score(const Classifier<float>&, const Trial&, Index);
RKHSNET_EXTERN template Familiarity fit_familiarity(const Dataset<float>&, const Dataset<float>&, Shape);
RKHSNET_EXTERN template PrincipalComponents<float> principal_components(const Tensor<float>&, Index);
RKHSNET_EXTERN template std::optional<Smoother> fit_smoother(std::span<const double>);
RKHSNET_EXTERN template std::string training_report(const TrainingResult<float>&, const TrainingOptions&,
                                                    const ReportOptions&);
RKHSNET_EXTERN template std::string evaluation_report(const Classifier<float>&, const Trial&, const ReportOptions&);
RKHSNET_EXTERN template std::string comparison_report(const Comparison<float>&, const TrainingOptions&,
                                                      const ReportOptions&);
RKHSNET_EXTERN template Diagnosis diagnose<float>(std::span<const double>, double, const DiagnosisOptions&);
RKHSNET_EXTERN template class Monitor<float>;
RKHSNET_EXTERN template BaselineResult<float> learn_baseline<float>(Index,
                                                                    const std::function<LabelledRecording(Index)>&,
                                                                    bool);
